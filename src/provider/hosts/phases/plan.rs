//! `up --dry-run`: the same reading of the hosts, and then words in place of deeds.

use anyhow::Result;

use super::{Phase, examine, hooks, manifest_if_due};
use crate::{model::topology::Role, provider::hosts::Hosts};

pub async fn describe(hosts: &Hosts, until: Phase) -> Result<Vec<String>> {
    manifest_if_due(hosts, until).await?;
    let mut plan = Vec::new();
    if let Some(hook) = hooks::due(hosts).await? {
        plan.push(hooks::describe("the create hook", hook));
        // There are no hosts to read yet.
        for node in hosts.topology.nodes.iter() {
            let enter = if node.role == Role::Worker { Phase::Join } else { Phase::Init };
            let phases =
                [Phase::Ssh, Phase::Preflight, Phase::Baseline, Phase::Images, enter, Phase::PodNetwork];
            let due = phases.into_iter().filter(|phase| *phase <= until);
            plan.extend(due.map(|phase| format!("{}: {}", *node.name, deed(hosts, phase))));
        }
    } else {
        let lines = hosts.lines();
        for job in examine(hosts, until, &lines).await? {
            let name = job.host.name();
            plan.extend(job.fit.needs.iter().map(|phase| format!("{name}: {}", deed(hosts, *phase))));
            if job.fit.needs.is_empty() {
                plan.push(format!("{name}: nothing to change"));
            }
        }
    }
    plan.extend((until == Phase::Ready).then(|| deed(hosts, Phase::Ready)));
    Ok(plan)
}

fn deed(hosts: &Hosts, phase: Phase) -> String {
    match phase {
        Phase::Hooks => "run the create hook".into(),
        Phase::Ssh => "wait for ssh and cloud-init".into(),
        Phase::Preflight => "check the host".into(),
        Phase::Baseline => {
            format!(
                "turn swap off, set sysctls, install containerd and Kubernetes {}",
                hosts.site.recipe.kubernetes
            )
        }
        Phase::Images => "pull the images".into(),
        Phase::Init => "run kubeadm init".into(),
        Phase::Join => "run kubeadm join".into(),
        Phase::PodNetwork => match &hosts.topology.pod_network {
            Some(manifest) => format!("take the pod network from {}", manifest.value),
            None => "add the pod bridge and its routes".into(),
        },
        Phase::Ready => "wait for the nodes, kube-proxy and CoreDNS".into(),
    }
}
