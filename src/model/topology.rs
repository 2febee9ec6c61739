//! The topology file, format version 1. Its doc comments become the JSON Schema's descriptions.
//!
//! The values of `provider:` are a type parameter, so that a new provider changes nothing here.

use std::{collections::BTreeMap, num::NonZeroU8};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::tuning::{Component, Tuning};
use crate::base::{
    input::{Format, Located},
    name::Name,
    release::Release,
};

/// The machines of a lab, and how Kubernetes is installed on them.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Topology<ProviderKind> {
    /// The format version: 1.
    version: u32,
    pub name: Name,
    pub provider: Located<ProviderKind>,
    /// The release to install, such as 1.34 or 1.34.3. `--kubernetes` overrides it.
    pub kubernetes: Option<Release>,
    /// How to log in to every node.
    pub ssh: Option<Located<Login>>,
    /// One control plane and any number of workers. kind also takes several control planes.
    pub nodes: Located<Vec<Node>>,
    pub hooks: Option<Located<Hooks>>,
    pub mirrors: Option<Located<Mirrors>>,
    /// A manifest or a list of them, such as Flannel's, to apply in place of the bridge network: URLs, or paths from this file.
    pub pod_network: Option<Located<Manifests>>,
    /// For slow hosts: how many times longer labctl and kubeadm wait for everything. By default 1.
    pub slowness: Option<Located<NonZeroU8>>,
    /// Where containerd comes from. By default, the distribution if its version suits the release.
    pub containerd: Option<Located<ContainerdSource>>,
    /// Extra arguments of kube-apiserver, without the leading dashes.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub api_server_args: BTreeMap<String, Located<String>>,
    /// The same for kube-controller-manager.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub controller_manager_args: BTreeMap<String, Located<String>>,
    /// The same for kube-scheduler.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub scheduler_args: BTreeMap<String, Located<String>>,
    /// Feature gates for the control plane and the kubelets.
    #[serde(default)]
    pub feature_gates: BTreeMap<String, Located<bool>>,
}

impl<P: DeserializeOwned> Format for Topology<P> {
    fn version(&self) -> u32 {
        self.version
    }
}

impl<ProviderKind> Topology<ProviderKind> {
    pub fn slowness(&self) -> u32 {
        self.slowness.as_ref().map_or(1, |factor| factor.get().into())
    }

    pub fn flags(&self) -> [(Component, &BTreeMap<String, Located<String>>); 3] {
        [
            (Component::ApiServer, &self.api_server_args),
            (Component::ControllerManager, &self.controller_manager_args),
            (Component::Scheduler, &self.scheduler_args),
        ]
    }

    /// Its own settings, and those of an exercise where it says nothing.
    pub fn tuning(&self, of_exercise: &Tuning) -> Tuning {
        let mut tuning = of_exercise.clone();
        for (component, flags) in self.flags() {
            let flags = flags.iter().map(|(name, value)| (name.clone(), value.value.clone()));
            tuning.flags.entry(component).or_default().extend(flags);
        }
        tuning.feature_gates.extend(self.feature_gates.iter().map(|(name, on)| (name.clone(), on.value)));
        tuning
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "this is neither a manifest's URL or path, nor a list of them")]
pub enum Manifests {
    One(String),
    Several(Vec<String>),
}

impl Manifests {
    pub fn places(&self) -> &[String] {
        match self {
            Self::One(place) => std::slice::from_ref(place),
            Self::Several(places) => places,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Node {
    /// The Node's name in the cluster, whatever the host calls itself.
    pub name: Located<Name>,
    pub role: Role,
    /// The IP address that other nodes use, or else a host name or ssh alias. On kind, a second address.
    pub address: Option<Located<String>>,
    /// How to log in to this node, where that differs from the rest.
    pub ssh: Option<Located<Login>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    ControlPlane,
    Worker,
}

/// What is left out comes from the user's ssh config.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Login {
    /// The name or alias to give ssh in place of the node's address.
    pub host: Option<String>,
    pub user: Option<String>,
    pub port: Option<u16>,
}

/// Commands that create and destroy the guests.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    /// Run first by `up`.
    pub create: Option<Hook>,
    /// Run last by `teardown`.
    pub destroy: Option<Hook>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    /// A bash script. It must be safe to repeat.
    pub run: String,
    /// The ssh host to run it on. By default it runs on this computer, in the topology file's folder.
    pub host: Option<Located<String>>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mirrors {
    /// The URL of a mirror of the Kubernetes package repositories.
    pub packages: Option<String>,
    /// A registry that holds Kubernetes's own images.
    pub images: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ContainerdSource {
    /// The distribution's package.
    Distribution,
    /// The containerd project's own release, with runc's.
    Upstream,
}
