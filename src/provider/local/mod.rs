//! A real control plane as the user's own processes, on loopback.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::{cluster::Cluster, input::Source, release::Release};

/// How often the volume controller looks at claims again. Stock clusters take 15 s.
pub const CLAIM_RESYNC: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub topology: Source,
    pub kubernetes: Release,
    pub bin_dir: Option<PathBuf>,
}

pub struct ControlPlane;

impl ControlPlane {
    pub fn new(_site: &Site, _workspace: Workspace) -> Result<Self> {
        bail!("the local provider is not written yet")
    }

    /// What `up` would do, a line each. It refuses what `up` would, and changes nothing.
    pub fn plan_up(&self) -> Result<Vec<String>> {
        bail!("not written yet")
    }

    /// Starts whatever is not running, and returns once the cluster can take an exercise.
    pub async fn up(&self) -> Result<()> {
        bail!("not written yet")
    }

    pub async fn connect(&self) -> Result<Cluster> {
        bail!("not written yet")
    }

    /// A kubectl of the lab's release.
    pub async fn kubectl(&self) -> Result<PathBuf> {
        bail!("not written yet")
    }

    pub fn plan_teardown(&self) -> Result<Vec<String>> {
        bail!("not written yet")
    }

    pub async fn teardown(&self) -> Result<()> {
        bail!("not written yet")
    }
}

/// Fills the cache for a release, and says which patch it stands for and where its programs are.
pub async fn download(_release: Release, _offline: bool) -> Result<(Release, PathBuf)> {
    bail!("not written yet")
}
