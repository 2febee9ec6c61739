//! Waiting until a control plane that answers again is also at work.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use jiff::{SignedDuration, Timestamp};

use crate::{
    api::{Cluster, Request},
    base::error::Failure,
    kubeadm::readiness::missing_node,
    ui::progress::Line,
};

const POLL: Duration = Duration::from_millis(250);
const LEADERS: [&str; 2] = ["kube-controller-manager", "kube-scheduler"];
/// A leader renews its lease every two seconds.
const FRESH: SignedDuration = SignedDuration::from_secs(3);

/// Waits for the leaders' leases, and for `nodes` to be Ready.
/// After a restart only a renewal from now on counts, since the last holder may have just ended.
pub async fn await_controllers(
    cluster: &Cluster,
    nodes: &[&str],
    after_restart: bool,
    deadline: Duration,
) -> Result<()> {
    let (cluster, line, started) = (cluster.unrecorded(), Line::new("cluster"), Instant::now());
    let mut since = None;
    loop {
        let look = async {
            let now = cluster.clock().await?;
            let since = *since.get_or_insert(if after_restart {
                now + SignedDuration::from_secs(1)
            } else {
                Timestamp::MIN
            });
            missing(&cluster, nodes, since.max(now - FRESH)).await
        };
        let Some(what) = look.await.unwrap_or_else(|_| Some("the API server".to_owned())) else {
            return Ok(());
        };
        if started.elapsed() > deadline {
            let failure = Failure::unavailable(format!("waited {} s for {what}", deadline.as_secs()));
            bail!(
                failure
                    .hint("`kubectl -n kube-system get pods` on the control plane shows where things stand")
            );
        }
        line.say(format!("waiting for {what}"));
        tokio::time::sleep(POLL).await;
    }
}

async fn missing(cluster: &Cluster, nodes: &[&str], since: Timestamp) -> Result<Option<String>> {
    for name in LEADERS {
        let path = format!("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{name}");
        // One that elects no leader has no lease.
        let Some(lease) = cluster.find(&path).await? else { continue };
        let renewed = lease["spec"]["renewTime"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
        if renewed.is_none_or(|renewed| renewed < since) {
            return Ok(Some(name.to_owned()));
        }
    }
    let listed = cluster.call(Request::get("/api/v1/nodes")).await?;
    let listed: Vec<_> = listed["items"].as_array().into_iter().flatten().collect();
    // A Node that was deleted does not come back by waiting.
    let is_listed = |name: &&str| listed.iter().any(|node| node["metadata"]["name"] == *name);
    Ok(missing_node(&nodes.iter().copied().filter(is_listed).collect::<Vec<_>>(), &listed))
}
