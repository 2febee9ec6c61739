//! The plan of `teardown`: destroy the guests or clean the hosts, then hang up.

use anyhow::{Result, bail};
use futures::{
    FutureExt,
    future::{join_all, try_join_all},
};

use super::{Hosts, hooks::Hook};
use crate::{
    base::error::Failure,
    kubeadm,
    machine::{Machine, ssh::Link},
    provider::{Disks, Plan},
    shell::Home,
    ui::terminal,
};

pub(super) fn plan(hosts: &Hosts) -> Result<Plan<'_>> {
    let with_way_out = |error: anyhow::Error| -> anyhow::Error {
        let forget = hosts.workspace.lab.command("teardown --forget");
        Failure::of(&error).hint(format!("if a host is gone for good, {forget} drops the lab")).into()
    };
    let record = hosts.record.read().map_err(with_way_out)?;
    let (mut lines, undo) = match hosts.hooks.destroy() {
        _ if !record.has_changed_anything() => (Vec::new(), async { Ok(Disks::Kept) }.boxed_local()),
        Some(hook) => (vec![hook.words()], destroy(hosts, hook).boxed_local()),
        None => {
            let mut nodes = Vec::from_iter(&record.touched);
            nodes.sort_by_key(|node| *node == hosts.fleet.control_plane_link().name());
            let lines = nodes.into_iter().flat_map(|node| kubeadm::describe_cleaning(node));
            (lines.collect(), clean(hosts).boxed_local())
        }
    };
    let folder = kubeadm::copies_folder(&hosts.workspace.id);
    let discards = record
        .copies
        .copies_on
        .iter()
        .map(|node| format!("{node}: fetch any edited files, and remove {folder}"));
    lines.splice(..0, discards);
    lines.push("close the ssh connections".to_owned());
    let undo = async move {
        let discarded = hosts.discard_copies().await;
        undo.await.and_then(|disks| if disks == Disks::Gone { Ok(disks) } else { discarded.map(|()| disks) })
    };
    Ok(Plan::default().then_destroying(lines, async move {
        // The connections are closed after a failure too.
        let (undone, closed) = (undo.await, hosts.fleet.disconnect().await);
        undone.and_then(|disks| closed.map(|()| disks)).map_err(with_way_out)
    }))
}

pub(super) fn forget(hosts: &Hosts) -> Plan<'_> {
    Plan::default().then([], async {
        let folder = kubeadm::copies_folder(&hosts.workspace.id);
        for node in hosts.record.read().unwrap_or_default().copies.copies_on {
            terminal::warn(format!("{folder} stays on {node}, with copies of the cluster's keys"));
        }
        hosts.fleet.disconnect().await
    })
}

async fn destroy(hosts: &Hosts, hook: &Hook) -> Result<Disks> {
    // A create hook succeeds on guests that exist already, so having run it does not make them the lab's.
    let kubeadm = hosts.kubeadm();
    let in_use = try_join_all(hosts.fleet.links().map(|link| kubeadm.serves_others(link))).await?;
    if let Some((name, _)) = hosts.fleet.names().zip(in_use).find(|(_, in_use)| *in_use) {
        terminal::warn(format!("{name} is in somebody else's use, so {} does not run", hook.name));
        return clean(hosts).await;
    }
    // While the guests are still there to see the connections off.
    hosts.fleet.disconnect().await?;
    hosts.hooks.run(hook).await.map(|()| Disks::Gone)
}

async fn clean(hosts: &Hosts) -> Result<Disks> {
    let closed = hosts.close().await;
    clean_touched(hosts).await.and(closed).map(|()| Disks::Kept)
}

/// When a host is unreachable it cleans the rest, and fails with what remains.
async fn clean_touched(hosts: &Hosts) -> Result<()> {
    let touched = hosts.record.read()?.touched;
    let links = hosts.fleet.links().filter(|link| touched.contains(link.name()));
    // A pod network such as Calico needs the API server to remove a pod.
    let is_last = |link: &&Link| link.name() == hosts.fleet.control_plane_link().name();
    let (last, first): (Vec<&Link>, Vec<&Link>) = links.partition(is_last);
    let clean = async |link: &&Link| {
        hosts.kubeadm().clean(*link).await?;
        hosts.record.update(|record| {
            record.touched.remove(link.name());
        })
    };
    let mut outcomes = join_all(first.iter().map(clean)).await;
    outcomes.extend(join_all(last.iter().map(clean)).await);
    let outcomes = first.iter().chain(&last).zip(outcomes);
    let (names, failures): (Vec<&str>, Vec<Failure>) =
        outcomes.filter_map(|(link, outcome)| Some((link.name(), Failure::of(&outcome.err()?)))).unzip();
    if failures.is_empty() {
        return Ok(());
    }
    let causes: Vec<&str> = failures.iter().map(|failure| failure.message.as_str()).collect();
    let message =
        format!("the lab's cluster and settings remain on {}\n{}", names.join(", "), causes.join("\n"));
    let hints = failures.iter().flat_map(|failure| failure.hints.clone()).collect();
    let again = hosts.workspace.lab.command("teardown");
    bail!(
        Failure { hints, ..Failure::unavailable(message) }
            .hint(format!("the lab is kept, and {again} finishes the job"))
    )
}
