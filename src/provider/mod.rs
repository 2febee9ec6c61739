//! Where a lab's cluster comes from: this computer, hosts over ssh, or somebody's kubeconfig.

pub mod existing;
pub mod local;
pub mod ssh;

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    cluster::Cluster,
    lab::{Folder, Journal, journal::Entry},
};

/// What `up` was asked for. It is part of the stored state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Site {
    Local(local::Site),
    Ssh(ssh::Site),
    Existing(existing::Site),
}

/// What a lab lends to its provider.
#[derive(Clone)]
pub struct Workspace {
    pub lab: Folder,
    pub id: String,
    /// For keys, kubeconfigs and pids. The provider creates it, and `teardown` removes it last.
    pub private_dir: PathBuf,
    /// Outlives `teardown`, so it holds no credential.
    pub logs_dir: PathBuf,
    pub journal: Journal,
    pub offline: bool,
}

impl Workspace {
    /// A kubeconfig for the lab's cluster. It works once the provider has connected.
    pub fn kubeconfig(&self) -> PathBuf {
        self.private_dir.join("kubeconfig")
    }

    /// Makes a client record its exchanges in the lab's journal.
    pub fn journalled(&self, cluster: Cluster) -> Cluster {
        let journal = self.journal.clone();
        cluster.capturing(move |exchange| journal.append(Entry::Exchange(exchange)))
    }
}

pub enum Provider {
    Local(local::ControlPlane),
    Ssh(ssh::Hosts),
    Existing(existing::Existing),
}

impl Provider {
    pub fn new(site: &Site, workspace: Workspace) -> Result<Self> {
        Ok(match site {
            Site::Local(site) => Self::Local(local::ControlPlane::new(site, workspace)?),
            Site::Ssh(site) => Self::Ssh(ssh::Hosts::new(site, workspace)?),
            Site::Existing(site) => Self::Existing(existing::Existing::new(site, workspace)),
        })
    }

    /// A client that records in the journal. A dropped ssh connection is reopened.
    pub async fn connect(&self) -> Result<Cluster> {
        match self {
            Self::Local(plane) => plane.connect().await,
            Self::Ssh(hosts) => hosts.connect().await,
            Self::Existing(existing) => existing.connect().await,
        }
    }
}
