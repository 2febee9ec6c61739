//! Waits until a cluster can really run an exercise, however its nodes were made.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures::future::try_join_all;
use serde_json::Value;

use crate::{
    api::{Cluster, Request},
    base::error::Failure,
    machine::{BRIEF, Machine, Recorder, Script},
    model::Phase,
    ui::progress::Line,
};

/// A pod network from a manifest has images to pull.
const DEADLINE: Duration = Duration::from_secs(600);
const SYSTEM: &str = "/api/v1/namespaces/kube-system";
const FIREWALL: &str = "a firewall between the nodes may be dropping the pods' packets";

pub struct Readiness<'a> {
    pub cluster: &'a Cluster,
    /// Each has its Node's name.
    pub machines: Vec<&'a dyn Machine>,
    pub recorder: &'a Recorder,
    pub slowness: u32,
}

/// What the nodes are to reach.
struct Dns {
    pods: Vec<String>,
    service: String,
}

impl Readiness<'_> {
    pub const WORDS: &'static str = "wait for the nodes, kube-proxy and CoreDNS";

    pub async fn wait(&self) -> Result<()> {
        let (line, allowed) = (Line::new("cluster"), DEADLINE * self.slowness);
        let ends = Instant::now() + allowed;
        line.say("checking the nodes, kube-proxy and CoreDNS");
        loop {
            let (missing, hint) =
                match outlasting_silence(&self.machines, ends, async || self.ask_api(ends, &line).await)
                    .await?
                {
                    Err(missing) => (missing, None),
                    // After a restart the API repeats old news for a while, so the nodes have the last word.
                    Ok(dns) => match self.ask_nodes(&dns, &line).await? {
                        Some(missing) => (missing, Some(FIREWALL)),
                        None => return Ok(()),
                    },
                };
            line.say(format!("waiting for {missing}"));
            if Instant::now() >= ends {
                let mut failure =
                    Failure::unavailable(format!("waited {} minutes for {missing}", allowed.as_secs() / 60))
                        .hint(
                            "`kubectl -n kube-system get pods` on the control plane shows where things stand",
                        );
                failure.hints.extend(hint.map(str::to_owned));
                bail!(failure);
            }
        }
    }

    /// The inner error is what was still missing at the deadline.
    async fn ask_api(&self, ends: Instant, line: &Line) -> Result<Result<Dns, String>> {
        let names: Vec<&str> = self.machines.iter().map(|machine| machine.name()).collect();
        let pods = format!("{SYSTEM}/pods");
        let accounts = "/api/v1/namespaces/default/serviceaccounts?fieldSelector=metadata.name%3Ddefault";
        type Missing = fn(&[&str], &[&Value]) -> Option<String>;
        let no_account: Missing =
            |_, found| found.is_empty().then(|| "the default ServiceAccount".to_owned());
        let mut found = Vec::new();
        for (path, missing) in
            [("/api/v1/nodes", missing_node as Missing), (accounts, no_account), (&pods, missing_pod)]
        {
            let mut last = None;
            let complete = |objects: &[&Value]| {
                last = missing(&names, objects);
                last.iter().for_each(|what| line.say(format!("waiting for {what}")));
                last.is_none()
            };
            let left = ends.saturating_duration_since(Instant::now());
            found = self.cluster.watch_until(Request::get(path), left, complete).await?.objects;
            if let Some(what) = last {
                return Ok(Err(what));
            }
        }
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let service = self.cluster.call(Request::get(format!("{SYSTEM}/services/kube-dns"))).await?;
        let pods: Vec<&Value> = found.iter().collect();
        Ok(Ok(Dns {
            pods: of_app(&pods, "kube-dns").filter_map(|pod| text(&pod["status"]["podIP"])).collect(),
            service: text(&service["spec"]["clusterIP"]).unwrap_or_default(),
        }))
    }

    async fn ask_nodes(&self, dns: &Dns, line: &Line) -> Result<Option<String>> {
        let script = Script::as_root(Phase::Ready, &[include_str!("readiness.sh")], BRIEF * self.slowness)
            .using(include_str!("common.sh"))
            .set("SLOWNESS", self.slowness)
            .set("DNS_PODS", dns.pods.join(" "))
            .set("DNS_SERVICE", &dns.service);
        let probes = self.machines.iter().map(async |machine| {
            let report = self.recorder.perform(*machine, &script, line).await?;
            anyhow::Ok(report.text("missing").map(|missing| format!("{missing}, on {}", machine.name())))
        });
        Ok(try_join_all(probes).await?.into_iter().flatten().next())
    }
}

/// Repeats `ask` until it succeeds, since a busy server leaves requests unanswered. A lost machine ends that.
pub async fn outlasting_silence<T>(
    machines: &[&dyn Machine],
    ends: Instant,
    mut ask: impl AsyncFnMut() -> Result<T>,
) -> Result<T> {
    loop {
        match ask().await {
            Err(error) if Instant::now() < ends => {
                Line::new("cluster").say(format!("trying again after: {error}"));
                let pause = Script::as_root("pausing", &["sleep 1"], BRIEF);
                let pauses =
                    machines.iter().map(async |machine| machine.execute(&pause, &mut |_| Ok(())).await);
                try_join_all(pauses).await?;
            }
            answered => return answered,
        }
    }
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

    #[tokio::test]
    async fn an_unanswered_request_is_repeated_until_the_deadline() {
        let answer = async |ends| {
            let mut answers = [Err(anyhow::anyhow!("no answer")), Ok(7)].into_iter();
            outlasting_silence(&[], ends, async || answers.next().unwrap()).await.ok()
        };
        assert_eq!(answer(Instant::now() + DEADLINE).await, Some(7));
        assert_eq!(answer(Instant::now()).await, None);
    }
}
