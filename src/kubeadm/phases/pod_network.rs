//! A bridge on each node with routes between them, or else the topology's manifest.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, bail};
use async_trait::async_trait;
use futures::future::try_join_all;
use ipnet::Ipv4Net;
use serde_json::Value;

use super::{Found, Job, Work, job::Api};
use crate::{
    api::Request,
    base::{error::Failure, input::Source},
    kubeadm::{
        Settings,
        settings::{CNI_FILE, POD_NETWORK},
    },
    machine::BRIEF,
    model::{Phase, topology::Role},
};

const RANGE_DEADLINE: Duration = Duration::from_secs(240);

pub struct PodNetwork;

#[async_trait(?Send)]
impl Work for PodNetwork {
    fn phase(&self) -> Phase {
        Phase::PodNetwork
    }

    fn words(&self, settings: &Settings) -> String {
        match &settings.pod_network {
            Some(manifest) => format!("take the pod network from {manifest}"),
            None => "add the pod bridge and its routes".into(),
        }
    }

    fn is_done(&self, found: &Found) -> bool {
        let has_network = match found.settings.pod_network {
            Some(_) => found.role == Role::Worker || found.facts.manifest.is_some(),
            None => !found.facts.cni_files.is_empty(),
        };
        found.is_member && has_network
    }

    async fn run(&self, job: &Job<'_>) -> Result<()> {
        let api = job.api().await;
        match job.kubeadm.settings.pod_network {
            None => add_bridge(job, api).await,
            Some(_) if job.node.role == Role::Worker => Ok(()),
            Some(_) => apply_manifest(job, job.kubeadm.ground.pod_network().await?).await,
        }
    }

    async fn finish(&self, jobs: &[Job<'_>]) -> Result<()> {
        match jobs.first() {
            Some(any) if any.kubeadm.settings.pod_network.is_none() => {
                add_routes(jobs, any.api().await).await
            }
            _ => Ok(()),
        }
    }
}

async fn apply_manifest(job: &Job<'_>, manifest: &Source) -> Result<()> {
    job.line.say(format!("applying {}", manifest.name));
    let script = job.script(Phase::PodNetwork, &[include_str!("manifest.sh")], BRIEF)?;
    job.perform(&script.set("SOURCE", &manifest.name).set_unrecorded("MANIFEST", &manifest.text))
        .await
        .map(drop)
}

async fn add_bridge(job: &Job<'_>, api: &Api) -> Result<()> {
    let name = &**job.node.name;
    job.line.say("waiting for the node's pod addresses");
    let range = pod_ranges(api, &[name]).await?[name];
    let script = job.script(Phase::PodNetwork, &[include_str!("bridge.sh")], BRIEF)?;
    job.perform(&script.set("CNI_FILE", CNI_FILE).set("POD_RANGE", range).set("ADDRESS", job.fit.address))
        .await?;
    Ok(())
}

/// Routes each node to the others' pods, unless the user has put in a pod network by hand.
async fn add_routes(jobs: &[Job<'_>], api: &Api) -> Result<()> {
    let names: Vec<&str> = jobs.iter().map(|job| &**job.node.name).collect();
    let ranges = pod_ranges(api, &names).await?;
    let bridged = |job: &&Job| job.needs(Phase::PodNetwork) || job.fit.facts.cni_files == [CNI_FILE];
    let routed = jobs.iter().filter(bridged).map(async |job| {
        let peers = jobs.iter().filter(|peer| *peer.node.name != *job.node.name);
        let routes: Vec<String> =
            peers.map(|peer| format!("{}={}", ranges[&**peer.node.name], peer.fit.address)).collect();
        let routes = routes.join(" ");
        if job.needs(Phase::PodNetwork) || job.fit.facts.routes != Some(format!("{POD_NETWORK} {routes}")) {
            job.line.say("adding routes to the other nodes' pods");
            let script = job.script(Phase::PodNetwork, &[include_str!("routes.sh")], BRIEF)?;
            job.perform(&script.set("ROUTES", routes).set("KEEPER", include_str!("keep-routes.sh"))).await?;
        }
        anyhow::Ok(())
    });
    try_join_all(routed).await.map(drop)
}

/// The range that the controller manager gives each node, once all of `names` have one.
pub async fn pod_ranges(api: &Api, names: &[&str]) -> Result<BTreeMap<String, Ipv4Net>> {
    let range = |node: &&Value| {
        Some((node["metadata"]["name"].as_str()?.to_owned(), node["spec"]["podCIDR"].as_str()?.parse().ok()?))
    };
    let mut ranges = BTreeMap::new();
    let all_have_one = |nodes: &[&Value]| {
        ranges = nodes.iter().filter_map(range).collect();
        names.iter().all(|name| ranges.contains_key(*name))
    };
    api.cluster.watch_until(Request::get("/api/v1/nodes"), RANGE_DEADLINE, all_have_one).await?;
    match names.iter().find(|name| !ranges.contains_key(**name)) {
        Some(name) => bail!(
            Failure::unavailable(format!("the node {name} got no range of pod addresses"))
                .hint("`kubectl get nodes` and `kubectl -n kube-system get pods` show what is missing")
        ),
        None => Ok(ranges),
    }
}
