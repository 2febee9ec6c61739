//! Waits until the cluster can really run an exercise.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use async_trait::async_trait;
use futures::future::try_join_all;
use serde_json::Value;

use super::{Job, Scope, Work};
use crate::{
    api::{Cluster, Request},
    base::error::Failure,
    kubeadm::Settings,
    machine::BRIEF,
    model::Phase,
    ui::progress::Line,
};

/// A pod network from a manifest has images to pull.
const DEADLINE: Duration = Duration::from_secs(600);
const SYSTEM: &str = "/api/v1/namespaces/kube-system";

pub struct Ready;

#[async_trait(?Send)]
impl Work for Ready {
    fn phase(&self) -> Phase {
        Phase::Ready
    }

    fn scope(&self) -> Scope {
        Scope::Cluster
    }

    fn words(&self, _: &Settings) -> String {
        "wait for the nodes, kube-proxy and CoreDNS".into()
    }

    async fn finish(&self, jobs: &[Job<'_>]) -> Result<()> {
        let Some(any) = jobs.first() else { return Ok(()) };
        await_cluster(jobs, &any.api().await.cluster).await?;
        jobs.iter().for_each(|job| job.line.finish("ready"));
        Ok(())
    }
}

async fn await_cluster(jobs: &[Job<'_>], cluster: &Cluster) -> Result<()> {
    let names: Vec<&str> = jobs.iter().map(|job| &**job.node.name).collect();
    let wait = Wait { cluster, line: Line::new("cluster"), deadline: Instant::now() + DEADLINE };
    jobs.iter().for_each(|job| job.line.tick("waiting for the cluster"));
    wait.line.say("checking the nodes, kube-proxy and CoreDNS");
    // After a restart the API repeats old news for a while, so the nodes have the last word.
    loop {
        wait.until("/api/v1/nodes", |nodes| missing_node(&names, nodes)).await?;
        let accounts = "/api/v1/namespaces/default/serviceaccounts?fieldSelector=metadata.name%3Ddefault";
        wait.until(accounts, |found| found.is_empty().then(|| "the default ServiceAccount".to_owned()))
            .await?;
        let pods = wait.until(&format!("{SYSTEM}/pods"), |pods| missing_pod(&names, pods)).await?;
        let pods: Vec<&Value> = pods.iter().collect();
        let dns_pods: Vec<&str> =
            of_app(&pods, "kube-dns").filter_map(|pod| pod["status"]["podIP"].as_str()).collect();
        let service = cluster.call(Request::get(format!("{SYSTEM}/services/kube-dns"))).await?;
        let service = service["spec"]["clusterIP"].as_str().unwrap_or_default();
        let probes = jobs.iter().map(async |job| {
            let script = job.script(Phase::Ready, &[include_str!("ready.sh")], BRIEF)?;
            let report =
                job.perform(&script.set("DNS_PODS", dns_pods.join(" ")).set("DNS_SERVICE", service)).await?;
            anyhow::Ok(report.text("missing").map(|missing| format!("{missing}, on {}", *job.node.name)))
        });
        let Some(missing) = try_join_all(probes).await?.into_iter().flatten().next() else { return Ok(()) };
        wait.line.say(format!("waiting for {missing}"));
        if Instant::now() > wait.deadline {
            bail!(gave_up(&missing).hint("a firewall between the nodes may be dropping the pods' packets"));
        }
    }
}

struct Wait<'a> {
    cluster: &'a Cluster,
    line: Line,
    deadline: Instant,
}

impl Wait<'_> {
    /// Watches a collection until `missing` finds nothing to name.
    async fn until(&self, path: &str, missing: impl Fn(&[&Value]) -> Option<String>) -> Result<Vec<Value>> {
        let mut last = None;
        let left = self.deadline.saturating_duration_since(Instant::now());
        let complete = |objects: &[&Value]| {
            last = missing(objects);
            last.iter().for_each(|what| self.line.say(format!("waiting for {what}")));
            last.is_none()
        };
        let watched = self.cluster.watch_until(Request::get(path), left, complete).await?;
        last.map_or(Ok(watched.objects), |what| Err(gave_up(&what).into()))
    }
}

fn gave_up(what: &str) -> Failure {
    Failure::unavailable(format!("waited {} minutes for {what}", DEADLINE.as_secs() / 60))
        .hint("`kubectl -n kube-system get pods` on the control plane shows where things stand")
}

fn is_ready(object: &Value) -> bool {
    let conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.into_iter().any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

pub fn missing_node(names: &[&str], nodes: &[&Value]) -> Option<String> {
    let usable = |node: &Value| {
        let mut taints = node["spec"]["taints"].as_array().into_iter().flatten();
        let keeps_pods_off =
            |key: &Value| key == "node.kubernetes.io/not-ready" || key == "node.kubernetes.io/unreachable";
        is_ready(node) && !taints.any(|taint| keeps_pods_off(&taint["key"]))
    };
    let late = names
        .iter()
        .find(|name| !nodes.iter().any(|node| node["metadata"]["name"] == **name && usable(node)));
    late.map(|name| format!("the node {name} to be Ready"))
}

/// The pods of an add-on that are meant to run.
fn of_app<'a>(pods: &[&'a Value], app: &str) -> impl Iterator<Item = &'a Value> {
    pods.iter().copied().filter(move |pod| {
        let ended = pod["status"]["phase"] == "Failed" || pod["status"]["phase"] == "Succeeded";
        pod["metadata"]["labels"]["k8s-app"] == app
            && pod["metadata"]["deletionTimestamp"].is_null()
            && !ended
    })
}

/// A node goes Ready even while its kube-proxy crashes, or while no pod can start on it.
fn missing_pod(names: &[&str], pods: &[&Value]) -> Option<String> {
    let lacking = |what: String, group: Vec<&Value>| match group.iter().find(|pod| !is_ready(pod)) {
        Some(pod) => match pod["status"]["containerStatuses"][0]["state"]["waiting"]["reason"].as_str() {
            Some(reason) if reason != "ContainerCreating" => Some(format!("{what} ({reason})")),
            _ => Some(what),
        },
        None => group.is_empty().then_some(what),
    };
    let proxy = names.iter().find_map(|name| {
        let here = of_app(pods, "kube-proxy").filter(|pod| pod["spec"]["nodeName"] == *name);
        lacking(format!("kube-proxy on {name}"), here.collect())
    });
    proxy.or_else(|| lacking("CoreDNS".to_owned(), of_app(pods, "kube-dns").collect()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(app: &str, node: &str, waiting: Option<&str>) -> Value {
        json!({
            "metadata": {"labels": {"k8s-app": app}},
            "spec": {"nodeName": node},
            "status": {
                "conditions": [{"type": "Ready", "status": if waiting.is_some() { "False" } else { "True" }}],
                "containerStatuses": [{"state": {"waiting": {"reason": waiting}}}],
            },
        })
    }

    #[test]
    fn every_node_needs_its_kube_proxy_and_the_cluster_its_coredns() {
        let (proxy, dns) = (pod("kube-proxy", "a", None), pod("kube-dns", "a", None));
        let crashing = pod("kube-proxy", "b", Some("CrashLoopBackOff"));
        assert_eq!(missing_pod(&["a"], &[&proxy, &dns]), None);
        assert_eq!(missing_pod(&["a"], &[&proxy]).unwrap(), "CoreDNS");
        assert_eq!(missing_pod(&["a", "b"], &[&proxy, &dns]).unwrap(), "kube-proxy on b");
        assert_eq!(missing_pod(&["b"], &[&crashing, &dns]).unwrap(), "kube-proxy on b (CrashLoopBackOff)");
    }
}
