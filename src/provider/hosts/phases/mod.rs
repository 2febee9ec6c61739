//! `up`, phase by phase. Each node goes through the phases at its own pace.

mod baseline;
mod facts;
pub mod hooks;
mod images;
mod init;
mod join;
mod plan;
mod pod_network;
mod preflight;
mod ready;
mod ssh;

use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::try_join_all;
use tokio::sync::SetOnce;

pub use self::plan::describe;
use self::preflight::Fit;
use super::{
    Hosts,
    host::{Host, Report},
    tunnel::Access,
};
use crate::{
    api::Cluster,
    base::input::Source,
    machine::Script,
    model::{
        Phase,
        topology::{Node, Role},
    },
    ui::progress::Line,
};

/// One node's share of `up`.
struct Job<'a> {
    hosts: &'a Hosts,
    node: &'a Node,
    host: &'a Host,
    line: &'a Line,
    fit: Fit,
}

/// The cluster, once its control plane answers.
struct Api {
    cluster: Cluster,
    access: Access,
}

/// What the workers wait for.
#[derive(Default)]
struct ControlPlane {
    has_images: SetOnce<()>,
    api: SetOnce<Api>,
}

pub async fn up(hosts: &Hosts, until: Phase) -> Result<()> {
    let manifest = manifest_if_due(hosts, until).await?;
    let hook = hooks::due(hosts).await?;
    if let Some(hook) = hook {
        hooks::create(hosts, hook).await?;
    }
    let lines = hosts.lines();
    let jobs = examine(hosts, until, &lines).await?;
    if until < Phase::Baseline {
        return Ok(());
    }

    hosts.update_record(|record| record.touched.extend(jobs.iter().map(|job| job.host.name().to_owned())))?;
    let plane = ControlPlane::default();
    try_join_all(jobs.iter().map(|job| job.build(until, &plane, manifest.as_ref()))).await?;
    let Some(api) = plane.api.get().filter(|_| until >= Phase::PodNetwork) else { return Ok(()) };
    if hosts.topology.pod_network.is_none() {
        pod_network::add_routes(&jobs, api).await?;
    }
    if until >= Phase::Ready {
        ready::run(&jobs, &api.cluster).await?;
        jobs.iter().for_each(|job| job.line.finish("ready"));
    }
    hosts.update_record(|record| record.has_pod_network = true)
}

/// Read before anything is changed, and not again once the lab has had it.
async fn manifest_if_due(hosts: &Hosts, until: Phase) -> Result<Option<Source>> {
    if until < Phase::PodNetwork || hosts.record()?.has_pod_network {
        return Ok(None);
    }
    pod_network::manifest(hosts).await
}

/// The phases that only read the hosts.
async fn examine<'a>(hosts: &'a Hosts, until: Phase, lines: &'a [Line]) -> Result<Vec<Job<'a>>> {
    let each = || hosts.hosts.iter().zip(lines);
    if until >= Phase::Ssh {
        let new_guests = hosts.create_hook().is_some();
        try_join_all(each().map(|(host, line)| ssh::reach(host, new_guests, line))).await?;
    }
    if until < Phase::Preflight {
        return Ok(Vec::new());
    }
    let fits = preflight::survey(hosts, until, lines).await?;
    let jobs = hosts.topology.nodes.iter().zip(each()).zip(fits);
    Ok(jobs.map(|((node, (host, line)), fit)| Job { hosts, node, host, line, fit }).collect())
}

impl Job<'_> {
    async fn build(&self, until: Phase, plane: &ControlPlane, manifest: Option<&Source>) -> Result<()> {
        let ControlPlane { has_images, api } = plane;
        let version = match self.fit.facts.kubeadm {
            Some(installed) if !self.needs(Phase::Baseline) => installed,
            _ => baseline::run(self).await?,
        };
        if self.needs(Phase::Images) {
            // Nodes often share an uplink or a CPU, and a worker has time to spare during `kubeadm init`.
            if self.node.role == Role::Worker {
                self.line.tick("waiting for the control plane's images");
                has_images.wait().await;
            }
            images::run(self, version).await?;
        }
        if self.node.role == Role::ControlPlane {
            has_images.set(()).context("there are two control planes")?;
        }
        if self.needs(Phase::Init) {
            init::run(self, version).await?;
        }
        match self.node.role {
            Role::ControlPlane if until >= Phase::Init => {
                api.set(init::connect(self).await?).ok().context("there are two control planes")?;
            }
            Role::Worker if self.needs(Phase::Join) => {
                self.line.say("waiting for the control plane");
                join::run(self, api.wait().await).await?;
            }
            Role::Worker if until >= Phase::Join => join::delete_tokens(self, api.wait().await).await?,
            _ => {}
        }
        if self.needs(Phase::PodNetwork) {
            self.add_pod_network(api.wait().await, manifest).await?;
        }
        self.line.tick("waiting for the other nodes");
        Ok(())
    }

    async fn add_pod_network(&self, api: &Api, manifest: Option<&Source>) -> Result<()> {
        if self.hosts.topology.pod_network.is_none() {
            return pod_network::add_bridge(self, api).await;
        }
        let manifest = match manifest {
            _ if self.node.role == Role::Worker => return Ok(()),
            Some(manifest) => manifest.clone(),
            None => pod_network::manifest(self.hosts).await?.context("there is no manifest")?,
        };
        pod_network::apply_manifest(self, &manifest).await
    }

    fn needs(&self, phase: Phase) -> bool {
        self.fit.needs.contains(&phase)
    }

    fn script(&self, phase: Phase, parts: &[&str], deadline: Duration) -> Result<Script> {
        self.hosts.root_script(phase, parts, deadline)
    }

    async fn perform(&self, script: &Script) -> Result<Report> {
        self.host.perform(script, self.line).await
    }
}
