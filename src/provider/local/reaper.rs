//! The one duty of a kubelet that a local lab needs done: confirming that a deleted pod has ended.
//!
//! It is labctl itself, as a process beside the servers. It never says that a pod ran.

use std::{convert::Infallible, env, ffi::OsString, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use futures::future::try_join_all;
use http::Method;
use serde_json::{Value, json};

use super::{
    ControlPlane,
    component::Component,
    process::{self, Process},
};
use crate::{
    api::{Cluster, Request, in_flight},
    model::uid,
    ui::terminal,
};

/// The first argument that makes labctl the reaper.
pub const ARGUMENT: &str = "--as-pod-reaper";

/// A Job with a failure policy keeps this on a pod until the pod's phase is final.
const JOB_TRACKING: &str = "batch.kubernetes.io/job-tracking";
const LIST_AGAIN_AFTER: Duration = Duration::from_secs(10 * 60);
const RETRY_AFTER: Duration = Duration::from_secs(1);

impl ControlPlane {
    pub(super) fn reaper(&self) -> Process {
        Process::named("pod-reaper", &self.workspace)
    }

    /// Starts it unless it works. It begins with the pods that wait already, so nothing need wait for it.
    pub(super) async fn ensure_reaper(&self) -> Result<()> {
        let reaper = self.reaper();
        if reaper.is_running()? && !reaper.is_frozen() {
            return Ok(());
        }
        reaper.stop().await?;
        let files = [self.workspace.kubeconfig(), self.process(Component::ApiServer).pid_file];
        let nodes = self.topology.nodes.iter().map(|node| node.name.to_string().into());
        let arguments: Vec<OsString> =
            [ARGUMENT.into()].into_iter().chain(files.map(OsString::from)).chain(nodes).collect();
        reaper.start(&env::current_exe().context("cannot find labctl's own file")?, &arguments).map(drop)
    }
}

/// Works until the API server has ended, so that it outlives no lab, whoever takes that down.
pub async fn serve() -> Result<()> {
    let mut arguments = env::args_os().skip(2);
    let mut file = || arguments.next().map(PathBuf::from).context("only labctl starts this");
    let (kubeconfig, api_server) = (file()?, file()?);
    let nodes: Vec<String> = arguments.map(|node| node.to_string_lossy().into_owned()).collect();
    let cluster = Cluster::from_kubeconfig(Some(&kubeconfig), None).await?;
    let tend = async |node: &String| {
        let mut last_trouble = String::new();
        while process::is_held(&api_server)? {
            let Err(error) = reap(&cluster, node).await;
            let trouble = format!("{node}: {error:#}");
            if trouble != last_trouble {
                terminal::warn(&trouble);
            }
            last_trouble = trouble;
            tokio::time::sleep(RETRY_AFTER).await;
        }
        anyhow::Ok(())
    };
    try_join_all(nodes.iter().map(tend)).await.map(drop)
}

async fn reap(cluster: &Cluster, node: &str) -> Result<Infallible> {
    let list = Request::get("/api/v1/pods").query("fieldSelector", &format!("spec.nodeName={node}"));
    loop {
        let any = |pods: &[&Value]| pods.iter().any(|pod| next_request(pod).is_some());
        let pods = cluster.watch_until(list.clone(), LIST_AGAIN_AFTER, any).await?.objects;
        let requests = pods.iter().filter_map(next_request);
        // One that a policy protects must not hold up the others.
        let answers = in_flight(requests.map(|request| cluster.send(request))).await?;
        // Gone, or replaced by another, since it was read.
        for answer in answers.into_iter().filter(|answer| !matches!(answer.status, 404 | 409)) {
            answer.accepted()?;
        }
    }
}

/// What a kubelet would send next about a deleted pod.
fn next_request(pod: &Value) -> Option<Request> {
    let metadata = &pod["metadata"];
    let grace = metadata["deletionGracePeriodSeconds"].as_u64()?;
    let part = |key: &str| metadata[key].as_str().unwrap_or_default();
    let path = format!("/api/v1/namespaces/{}/pods/{}", part("namespace"), part("name"));
    let is_tracked =
        metadata["finalizers"].as_array().is_some_and(|all| all.iter().any(|it| it == JOB_TRACKING));
    if is_tracked && pod["status"]["phase"] == "Pending" {
        let unchanged = json!({"resourceVersion": metadata["resourceVersion"]});
        let ended = json!({"metadata": unchanged, "status": {"phase": "Failed"}});
        return Some(Request::merge_patch(format!("{path}/status"), &ended));
    }
    // Once its grace is 0, only finalizers hold it. A propagation policy would change those.
    let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": uid(pod)}});
    (grace > 0).then(|| Request::new(Method::DELETE, path).body("application/json", options.to_string()))
}
