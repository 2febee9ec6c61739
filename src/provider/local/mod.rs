//! A real control plane as the user's own processes, on loopback.

mod cache;
mod catalog;
mod component;
mod disk;
mod fence;
mod flags;
mod keys;
mod nodes;
mod ports;
mod probe;
mod process;
mod programs;
mod start;
mod vigil;

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use self::{
    cache::Cache, catalog::Content, component::Component, keys::Keys, process::Process, programs::Programs,
    start::Start,
};
use super::Workspace;
use crate::{
    api::Cluster,
    base::{error::Failure, files, input::Source, release::Release},
    model::topology::Topology,
    ui::progress::Line,
};

/// How often the volume controller looks at claims again. Stock clusters take 15 s.
pub const CLAIM_RESYNC: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub topology: Source,
    pub kubernetes: Release,
    pub bin_dir: Option<PathBuf>,
}

pub struct ControlPlane {
    site: Site,
    topology: Topology,
    workspace: Workspace,
}

impl ControlPlane {
    pub fn new(site: &Site, workspace: Workspace) -> Result<Self> {
        Ok(Self { topology: Topology::parse(&site.topology)?, site: site.clone(), workspace })
    }

    /// What `up` would do, a line each. It refuses what `up` would, and changes nothing.
    pub fn plan_up(&self) -> Result<Vec<String>> {
        let (cache, programs) = self.preflight()?;
        let downloads = cache.lacking(&programs.packages)?.into_iter();
        let mut plan: Vec<String> =
            downloads.map(|package| format!("download {package} ({} MB)", package.megabytes())).collect();
        if !Keys::of(&self.workspace.private_dir).exist() {
            plan.push(format!("create keys and a kubeconfig in {}", self.workspace.private_dir.display()));
        }
        for component in self.to_start()? {
            let verb = if self.process(component).is_running()? { "restart" } else { "start" };
            plan.push(format!("{verb} {}", programs.path(component).display()));
        }
        let nodes: Vec<String> = self.topology.nodes.iter().map(|node| node.name.to_string()).collect();
        plan.push(format!("create the Node objects that are missing, of {}", nodes.join(", ")));
        plan.push("wait until the controllers and the scheduler work".to_owned());
        Ok(plan)
    }

    /// Starts whatever is not running, and returns once the cluster can take an exercise.
    pub async fn up(&self) -> Result<()> {
        let (cache, programs) = self.preflight()?;
        if !self.to_start()?.is_empty() {
            cache.fill(&programs.packages).await?;
        }
        let release = programs.release().await?;
        let start =
            Start { plane: self, programs, release, line: Line::new(format!("Kubernetes {release}")) };
        let started = start.run().await;
        started.map_err(|error| disk::blame_if_full(error, &self.workspace.private_dir, "LABCTL_STATE_DIR"))
    }

    pub async fn connect(&self) -> Result<Cluster> {
        let running = self.running()?;
        let stopped: Vec<Component> =
            Component::ALL.into_iter().filter(|each| !running.contains(each)).collect();
        if !stopped.is_empty() {
            let Workspace { lab, logs_dir, .. } = &self.workspace;
            let verb = if stopped.len() == 1 { "is" } else { "are" };
            bail!(
                Failure::unavailable(format!("{} {verb} not running", Component::list(&stopped)))
                    .hint(format!("{} restarts the lab and keeps its data", lab.command("up")))
                    .hint(format!("the logs are in {}", logs_dir.display()))
            );
        }
        let cluster = Cluster::from_kubeconfig(Some(&self.workspace.kubeconfig()), None).await?;
        Ok(self.workspace.journalled(cluster))
    }

    /// A kubectl of the lab's release.
    pub async fn kubectl(&self) -> Result<PathBuf> {
        programs::kubectl(&self.site, &Cache::new(self.workspace.offline)?).await
    }

    pub fn plan_teardown(&self) -> Result<Vec<String>> {
        let mut plan: Vec<String> =
            self.running()?.iter().map(|component| format!("stop {component}")).collect();
        if self.workspace.private_dir.exists() {
            plan.push(format!(
                "remove the cluster's data and keys in {}",
                self.workspace.private_dir.display()
            ));
        }
        Ok(plan)
    }

    pub async fn teardown(&self) -> Result<()> {
        self.stop(&Component::ALL).await?;
        files::remove_dir(&self.workspace.private_dir)
    }

    fn preflight(&self) -> Result<(Cache, Programs)> {
        flags::check(&self.topology, &self.site.topology)?;
        let cache = Cache::new(self.workspace.offline)?;
        let programs = Programs::locate(&self.site, &cache)?;
        Ok((cache, programs))
    }

    fn process(&self, component: Component) -> Process {
        Process::of(component, &self.workspace)
    }

    fn running(&self) -> Result<Vec<Component>> {
        let mut running = Vec::new();
        for component in Component::ALL {
            if self.process(component).is_running()? {
                running.push(component);
            }
        }
        Ok(running)
    }

    fn to_start(&self) -> Result<Vec<Component>> {
        // A process is of no use without the keys and the port that it was given.
        let reachable = Keys::of(&self.workspace.private_dir).exist() && self.ports_file().exists();
        Ok(Component::to_start(&if reachable { self.running()? } else { Vec::new() }))
    }

    async fn stop(&self, components: &[Component]) -> Result<()> {
        let stops = components.iter().rev().map(async |component| self.process(*component).stop().await);
        futures::future::join_all(stops).await.into_iter().collect()
    }

    fn ports_file(&self) -> PathBuf {
        self.workspace.private_dir.join("ports.json")
    }
}

/// A kubectl that suits somebody else's server: a download within the supported skew, or else the user's own.
pub async fn kubectl_for(server: Option<Release>, offline: bool) -> Result<PathBuf> {
    let minors = server.into_iter().flat_map(|it| [it.minor, it.minor + 1, it.minor.saturating_sub(1)]);
    let mut packages =
        minors.filter_map(|minor| catalog::kubernetes(Content::Kubectl, Release { minor, patch: None }).ok());
    if let Some((_, package)) = packages.next() {
        let cache = Cache::new(offline)?;
        cache.fill(&[package]).await?;
        return Ok(cache.folder(&package).join(catalog::KUBECTL));
    }
    programs::own_kubectl()
}

/// Fills the cache for a release, and says which patch it stands for and where its programs are.
pub async fn download(release: Release, offline: bool) -> Result<(Release, PathBuf)> {
    let (release, servers) = catalog::kubernetes(Content::Servers, release)?;
    let (_, kubectl) = catalog::kubernetes(Content::Kubectl, release)?;
    let cache = Cache::new(offline)?;
    cache.fill(&[servers, kubectl, catalog::etcd()?]).await?;
    Ok((release, cache.folder(&servers)))
}
