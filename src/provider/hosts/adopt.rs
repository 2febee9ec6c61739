//! The plan of `up --adopt`: reach a kubeadm cluster that the user built.

use std::net::IpAddr;

use anyhow::Result;
use futures::future::try_join_all;

use super::Hosts;
use crate::{
    kubeadm::Access,
    machine::{BRIEF, Machine, Nodes, Script},
    provider::Plan,
    ui::progress::Line,
};

pub(super) async fn plan(hosts: &Hosts) -> Result<Plan<'_>> {
    let plane = hosts.fleet.control_plane();
    let access = async move || Access::fetch(plane, &hosts.recorder, &Line::new(plane.name())).await;
    // A dry run must meet the refusals that the deed would.
    if hosts.workspace.dry_run {
        for link in hosts.fleet.links() {
            link.connect().await?;
        }
        access().await?;
    }
    let lines = [
        format!("copy admin.conf from {}, and reach its API server through ssh", plane.name()),
        "check the exercise's preconditions there, which this dry run has not done".to_owned(),
    ];
    Ok(Plan::default().then(lines, async move {
        learn_addresses(hosts).await?;
        hosts.tunnel.open(&access().await?).await.map(drop)
    }))
}

/// The cluster's nodes may have other names than the topology's, and are then told by address.
async fn learn_addresses(hosts: &Hosts) -> Result<()> {
    let script = Script::as_user("reading addresses", "hostname --all-ip-addresses || true", BRIEF);
    let found = hosts.fleet.links().map(async |link| {
        let report = hosts.recorder.perform(link, &script, &Line::new(link.name())).await?;
        let addresses = report.0.split_whitespace().filter_map(|word| word.parse::<IpAddr>().ok());
        anyhow::Ok((link.name().to_owned(), addresses.collect()))
    });
    let addresses = try_join_all(found).await?;
    hosts.record.update(|record| record.addresses = addresses.into_iter().collect())
}
