//! The cluster's nodes: the variables that name them, and commands that run on them.

use std::time::Duration;

use anyhow::{Result, bail};
use k8s_openapi::api::core::v1;

use super::{Runner, answer::Answer};
use crate::{
    api::Request,
    base::{error::Failure, secrets},
    machine::Machine,
    model::{
        exercise::{Need, NodeVariable, Step, Template, Values},
        journal::{CommandRun, Entry},
        topology::Role,
    },
    ui::progress,
};

#[derive(Clone)]
pub struct Node {
    name: String,
    hostname: String,
    addresses: Vec<String>,
    pub role: Role,
    schedulable: bool,
}

impl From<v1::Node> for Node {
    fn from(node: v1::Node) -> Self {
        let name = node.metadata.name.unwrap_or_default();
        let labels = node.metadata.labels.unwrap_or_default();
        let taints = node.spec.and_then(|spec| spec.taints).unwrap_or_default();
        let addresses = node.status.and_then(|status| status.addresses).unwrap_or_default();
        let leads = ["control-plane", "master"]
            .iter()
            .any(|role| labels.contains_key(&format!("node-role.kubernetes.io/{role}")));
        Self {
            hostname: labels.get("kubernetes.io/hostname").unwrap_or(&name).clone(),
            addresses: addresses.into_iter().map(|address| address.address).collect(),
            role: if leads { Role::ControlPlane } else { Role::Worker },
            schedulable: taints.iter().all(|taint| taint.effect == "PreferNoSchedule"),
            name,
        }
    }
}

/// The worker is the first node that takes pods, a true worker before a control plane.
fn pick(nodes: &[Node], role: Role) -> Option<&Node> {
    match role {
        Role::ControlPlane => nodes.iter().find(|node| node.role == role),
        Role::Worker => nodes.iter().min_by_key(|node| (!node.schedulable, node.role != role)),
    }
}

impl Runner<'_> {
    pub(super) async fn nodes(&mut self) -> Result<&[Node]> {
        if self.nodes.is_none() {
            let list: k8s_openapi::List<v1::Node> =
                self.cluster.send(Request::get("/api/v1/nodes")).await?.accepted()?.json()?;
            self.nodes = Some(list.items.into_iter().map(Node::from).collect());
        }
        Ok(self.nodes.as_deref().unwrap_or_default())
    }

    async fn node(&mut self, role: Role) -> Result<Node> {
        let Some(node) = pick(self.nodes().await?, role) else {
            let what = if role == Role::Worker { "node" } else { "control-plane node" };
            bail!(Failure::requirement(format!("the cluster shows no {what}, and the exercise needs one")));
        };
        Ok(node.clone())
    }

    /// Gives a value to each node variable that is wanted and has none from `--set`.
    pub(super) async fn look_up(&mut self, wanted: &[NodeVariable]) -> Result<()> {
        for variable in wanted {
            if !self.values.contains_key(variable.name()) {
                let value = match variable {
                    NodeVariable::ControlPlane => self.node(Role::ControlPlane).await?.name,
                    NodeVariable::ControlPlaneHostname => self.node(Role::ControlPlane).await?.hostname,
                    NodeVariable::Worker => self.node(Role::Worker).await?.name,
                    NodeVariable::WorkerHostname => self.node(Role::Worker).await?.hostname,
                };
                self.values.insert(variable.name().to_owned(), value);
            }
        }
        Ok(())
    }

    /// Every variable's value, with the nodes that a step names looked up.
    pub async fn values_for(&mut self, step: &Step) -> Result<Values> {
        self.look_up(&step.node_variables).await?;
        Ok(self.values.clone())
    }

    /// The machine that plays a role.
    pub(super) async fn host(&mut self, role: Role) -> Result<&dyn Machine> {
        let node = self.node(role).await?;
        let addresses: Vec<&str> = node.addresses.iter().map(String::as_str).collect();
        if let Some(host) = self.provider.nodes().and_then(|nodes| nodes.find(&node.name, &addresses)) {
            return Ok(host);
        }
        let failure = Failure::requirement(format!("the node {} is not in the lab's topology", node.name));
        bail!(failure.hint("add it to the topology under its name or its address"))
    }

    pub(super) async fn shell(&mut self, on: Role, script: &Template, patience: Duration) -> Result<Answer> {
        if let Some(reason) = self.lab.state.site.abilities().lacks(Need::Node) {
            return Ok(Answer::not_measured(reason));
        }
        let script = script.fill_script(&self.values);
        let host = self.host(on).await?;
        let run = progress::waiting_for(
            &format!("for the command on {}", host.name()),
            host.run(&script, patience),
        )
        .await?;
        self.keep_command(run).await
    }

    /// Journals a command and makes an answer of it, once any Secret that it may have printed can be masked.
    pub(super) async fn keep_command(&mut self, run: CommandRun) -> Result<Answer> {
        secrets::learn_from_command(&run.command);
        if run.command.to_lowercase().contains("secret") {
            self.cluster.learn_secrets().await;
        }
        let answer = Answer::of_command(&run);
        self.record(Entry::Command(run))?;
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worker_among(nodes: &[(&str, Role, bool)]) -> String {
        let node = |&(name, role, schedulable): &(&str, Role, bool)| Node {
            name: name.to_owned(),
            hostname: String::new(),
            addresses: Vec::new(),
            role,
            schedulable,
        };
        pick(&nodes.iter().map(node).collect::<Vec<_>>(), Role::Worker).unwrap().name.clone()
    }

    #[test]
    fn the_worker_is_a_node_that_takes_pods() {
        assert_eq!(worker_among(&[("cp", Role::ControlPlane, true), ("w", Role::Worker, true)]), "w");
        assert_eq!(worker_among(&[("w1", Role::Worker, false), ("w2", Role::Worker, true)]), "w2");
        assert_eq!(worker_among(&[("solo", Role::ControlPlane, true)]), "solo");
    }
}
