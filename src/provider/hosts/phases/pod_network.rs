//! A bridge on each node with routes between them, or else the topology's manifest.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, bail};
use futures::future::try_join_all;
use ipnet::Ipv4Net;
use serde_json::Value;

use super::{Api, Job, Phase};
use crate::{
    api::Request,
    base::{
        error::Failure,
        input::{MAX_FILE_BYTES, Source},
        web,
    },
    provider::hosts::{
        BRIEF, Hosts,
        settings::{CNI_FILE, POD_NETWORK},
    },
};

const RANGE_PATIENCE: Duration = Duration::from_secs(240);

/// Reads the topology's manifest, if it names one.
pub async fn manifest(hosts: &Hosts) -> Result<Option<Source>> {
    let Some(place) = &hosts.topology.pod_network else { return Ok(None) };
    let at_its_line = |fault: &dyn std::fmt::Display| hosts.site.recipe.topology.error(place.line, fault);
    let source = if !place.starts_with("https://") && !place.starts_with("http://") {
        let path = hosts.topology_folder().unwrap_or(".".as_ref()).join(place.as_str());
        Source::read(&path)
            .map_err(|error| at_its_line(&error).hint("a path here starts at this file's folder"))?
    } else if hosts.workspace.offline {
        bail!(
            at_its_line(&"`--offline` rules out fetching the pod network").hint("save it, and name the file")
        );
    } else {
        let fetched = web::get_text(place, MAX_FILE_BYTES as usize).await;
        let (status, text) = fetched.context("cannot fetch the pod network")?;
        if status != 200 {
            bail!("cannot fetch the pod network: {} answered {status}", place.value);
        }
        Source::from_bytes(place, text.as_bytes())?
    };
    Ok(Some(source))
}

pub async fn apply_manifest(job: &Job<'_>, manifest: &Source) -> Result<()> {
    job.line.say(format!("applying {}", manifest.name));
    let script = job.script(Phase::PodNetwork, &[include_str!("manifest.sh")], BRIEF)?;
    job.perform(&script.set("SOURCE", &manifest.name).set_unrecorded("MANIFEST", &manifest.text))
        .await
        .map(drop)
}

pub async fn add_bridge(job: &Job<'_>, api: &Api) -> Result<()> {
    let name = &**job.node.name;
    job.line.say("waiting for the node's pod addresses");
    let range = pod_ranges(api, &[name]).await?[name];
    let script = job.script(Phase::PodNetwork, &[include_str!("bridge.sh")], BRIEF)?;
    job.perform(&script.set("CNI_FILE", CNI_FILE).set("POD_RANGE", range).set("ADDRESS", job.fit.address))
        .await?;
    Ok(())
}

/// Routes each node to the others' pods, unless the user has put in a pod network by hand.
pub async fn add_routes(jobs: &[Job<'_>], api: &Api) -> Result<()> {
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
    api.cluster.watch_until(Request::get("/api/v1/nodes"), RANGE_PATIENCE, all_have_one).await?;
    match names.iter().find(|name| !ranges.contains_key(**name)) {
        Some(name) => bail!(
            Failure::unavailable(format!("the node {name} got no range of pod addresses"))
                .hint("`kubectl get nodes` and `kubectl -n kube-system get pods` show what is missing")
        ),
        None => Ok(ranges),
    }
}
