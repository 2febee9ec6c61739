//! The plan of `up`: make the guests, reach them, and build on them what is missing.

use anyhow::Result;
use futures::future::try_join_all;

use super::{Hosts, reach};
use crate::{kubeadm::Build, machine::Machine, model::Phase, provider::Plan, ui::progress::Line};

pub(super) async fn plan(hosts: &Hosts, until: Phase) -> Result<Plan<'_>> {
    // Read before anything is changed, and not again once the lab has had it.
    if until >= Phase::PodNetwork && !hosts.record.read()?.has_pod_network && hosts.manifest.is_named() {
        hosts.manifest.read().await?;
    }
    let Some(hook) = hosts.hooks.due(&hosts.fleet).await? else { return examine(hosts, until).await };
    // There are no hosts to read until the hook has run.
    let forecast = Build::forecast(&hosts.settings, (Phase::Ssh, reach::WORDS), until);
    let plan = Plan::default().then([hook.words()], hosts.hooks.create_guests(hook));
    Ok(plan.then(forecast, async move { examine(hosts, until).await?.apply().await.map(drop) }))
}

/// Goes through the phases that only read the hosts, and plans the rest.
async fn examine(hosts: &Hosts, until: Phase) -> Result<Plan<'_>> {
    let links: Vec<_> = hosts.fleet.links().map(|link| (link, Line::new(link.name()))).collect();
    if until >= Phase::Ssh {
        let new_guests = hosts.hooks.make_guests();
        try_join_all(links.iter().map(|(link, line)| reach::run(link, new_guests, &hosts.recorder, line)))
            .await?;
    }
    if until < Phase::Preflight {
        return Ok(Plan::default());
    }
    let machines = links.into_iter().map(|(link, line)| (link as &dyn Machine, line)).collect();
    let build = Build::survey(hosts.kubeadm(), machines, until).await?;
    Ok(Plan::default().then(build.lines(), async move {
        if until >= Phase::Baseline {
            hosts.record.update(|record| record.touched.extend(hosts.fleet.names()))?;
        }
        build.run().await?;
        hosts.record.update(|record| record.has_pod_network |= until >= Phase::PodNetwork)
    }))
}
