//! A stock kubeadm cluster on Debian-family hosts, built over ssh.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::{cluster::Cluster, input::Source, lab::journal::CommandRun, release::Release};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// Its name is the file's absolute path, or a shipped topology's name.
    pub topology: Source,
    pub kubernetes: Release,
    /// The user built the cluster, so labctl only uses it.
    pub adopted: bool,
    pub ssh_config: Option<PathBuf>,
    pub ssh_user: Option<String>,
}

/// The phases of `up`, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Phase {
    Hooks,
    Ssh,
    Preflight,
    Baseline,
    Images,
    Init,
    Join,
    PodNetwork,
    Ready,
}

pub struct Hosts;

impl Hosts {
    pub fn new(_site: &Site, _workspace: Workspace) -> Result<Self> {
        bail!("the ssh provider is not written yet")
    }

    /// What `up` would do, a line each. It refuses what `up` would, and changes nothing.
    pub async fn plan_up(&self, _until: Phase) -> Result<Vec<String>> {
        bail!("not written yet")
    }

    /// Runs the phases up to and including `until`. For an adopted cluster it only connects.
    pub async fn up(&self, _until: Phase) -> Result<()> {
        bail!("not written yet")
    }

    /// Whether `up` has run a hook or changed a host, so that `teardown` has work to do.
    pub fn has_changed_anything(&self) -> Result<bool> {
        bail!("not written yet")
    }

    pub async fn connect(&self) -> Result<Cluster> {
        bail!("not written yet")
    }

    /// The topology's name for the host that is the cluster's node of this name and these addresses.
    pub fn host_of(&self, _node_name: &str, _addresses: &[&str]) -> Option<String> {
        None
    }

    /// Runs a bash script on a host as the lab's user. Only a lost connection is an error.
    /// The caller decides what of it goes into the journal.
    pub async fn run(&self, _host: &str, _script: &str, _deadline: Duration) -> Result<CommandRun> {
        bail!("not written yet")
    }

    /// The `ssh` command that logs in to a host, or runs `words` there.
    pub async fn login(&self, _host: &str, _words: &[String]) -> Result<std::process::Command> {
        bail!("not written yet")
    }

    pub async fn plan_teardown(&self) -> Result<Vec<String>> {
        bail!("not written yet")
    }

    /// Undoes `up`, closes the connections, and says whether a hook destroyed the guests.
    /// When a host is unreachable it cleans the rest, and fails with what remains.
    pub async fn teardown(&self) -> Result<bool> {
        bail!("not written yet")
    }

    /// Closes the connections, and leaves the hosts as they are.
    pub async fn disconnect(&self) -> Result<()> {
        bail!("not written yet")
    }
}
