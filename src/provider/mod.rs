//! Where a lab's cluster comes from: this computer, hosts over ssh, or somebody's kubeconfig.

pub mod existing;
pub mod hosts;
pub mod local;
pub mod topology;

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    api::Cluster,
    base::input::Source,
    model::{exercise::Need, journal::Entry, topology::Topology},
    store::{Folder, Journal},
};

/// What `up` was asked for. It is part of the stored state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Site {
    Local(local::Site),
    Ssh(hosts::Site),
    Existing(existing::Site),
}

impl Site {
    pub fn topology(&self) -> Option<&Source> {
        match self {
            Self::Local(site) => Some(&site.topology),
            Self::Ssh(site) => Some(&site.topology),
            Self::Existing(_) => None,
        }
    }

    /// Whether the cluster is somebody else's, so that the lab owns only the exercise's objects.
    pub fn is_borrowed(&self) -> bool {
        matches!(self, Self::Existing(_) | Self::Ssh(hosts::Site { adopted: true, .. }))
    }

    /// Why this lab cannot meet a need, if it cannot.
    pub fn lacks(&self, need: Need) -> Option<&'static str> {
        match (self, need) {
            (Self::Local(_), _) => Some("it needs a real node, and a local lab has none"),
            (Self::Existing(_), Need::Node) => {
                Some("it needs a login on a node, and a kubeconfig gives none")
            }
            _ => None,
        }
    }

    /// The topology's name, or the kubeconfig's context.
    pub fn label(&self) -> String {
        let name =
            |source: &Source| Topology::parse(source).map_or(source.name.clone(), |it| it.name.to_string());
        match self {
            Self::Local(site) => name(&site.topology),
            Self::Ssh(site) if site.adopted => format!("{} (adopted)", name(&site.topology)),
            Self::Ssh(site) => name(&site.topology),
            Self::Existing(site) => format!("context {}", site.context),
        }
    }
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
    Ssh(hosts::Hosts),
    Existing(existing::Existing),
}

impl Provider {
    pub fn new(site: &Site, workspace: Workspace) -> Result<Self> {
        Ok(match site {
            Site::Local(site) => Self::Local(local::ControlPlane::new(site, workspace)?),
            Site::Ssh(site) => Self::Ssh(hosts::Hosts::new(site, workspace)?),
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
