//! Refusing a cluster on which the exercise would mislead, or do harm.

use anyhow::{Result, bail};

use super::Runner;
use crate::{
    base::{error::Failure, release::Release},
    model::{
        Address,
        exercise::{Exercise, NodeVariable, Verb},
        topology::Role,
    },
};

const DEFAULT_MARK: &str = "storageclass.kubernetes.io/is-default-class";

impl Runner<'_> {
    pub async fn check_preconditions(&mut self, exercise: &Exercise) -> Result<()> {
        let (name, requires) = (&exercise.name, &exercise.requires);
        let server = self.lab.state.server.as_deref().unwrap_or_default();
        if let Some(oldest) =
            requires.kubernetes.filter(|oldest| Release::of_server(server).is_some_and(|it| it < *oldest))
        {
            let failure = Failure::requirement(format!(
                "{name} needs Kubernetes {oldest} or later, and this is {server}"
            ));
            bail!(failure.hint("start a lab with a later `--kubernetes`"));
        }
        if requires.workers > 0 {
            let workers = self.nodes().await?.iter().filter(|node| node.role == Role::Worker).count();
            if workers < requires.workers {
                let message = format!(
                    "{name} needs {} worker beside the control plane, and has {workers}",
                    requires.workers
                );
                bail!(Failure::requirement(message).hint("use a topology with more nodes"));
            }
        }
        if requires.no_default_class {
            self.refuse_default_class(name).await?;
        }
        for object in &requires.absent {
            if self.read(object).await?.is_some() {
                let failure =
                    Failure::requirement(format!("{name} must not run on a cluster that has {object}"));
                bail!(failure.hint("use another cluster, such as a local lab"));
            }
        }
        Ok(())
    }

    async fn refuse_default_class(&self, exercise: &str) -> Result<()> {
        let snapshot = crate::claims::Snapshot::of_cluster(&self.cluster, None).await?;
        if snapshot.classes.known().is_none() {
            bail!(Failure::unavailable(format!("{exercise} needs to list StorageClasses, and you may not")));
        }
        if let Some(class) = snapshot.default_classes().first() {
            let message = format!(
                "{exercise} needs a cluster with no default StorageClass, and `{class}` is the default"
            );
            bail!(
                Failure::requirement(message)
                    .hint("it would change the results, and could provision real disks")
                    .hint(format!(
                        "use a new local lab, or take the annotation {DEFAULT_MARK} off the class"
                    ))
            );
        }
        if let Some((namespace, name)) = snapshot.open_to_a_default().next() {
            let message = format!(
                "the claim {namespace}/{name} has no class, and a default that {exercise} sets would become its class"
            );
            bail!(Failure::requirement(message).hint("give that claim a class, or use another cluster"));
        }
        Ok(())
    }

    /// Refuses a cluster where any name that the exercise will use is taken.
    pub async fn check_names_are_free(&mut self, exercise: &Exercise) -> Result<()> {
        let variables: Vec<NodeVariable> =
            exercise.steps.iter().flat_map(|step| step.node_variables.clone()).collect();
        self.look_up(&variables).await?;
        let mut addresses: Vec<Address> = Vec::new();
        for action in exercise.steps.iter().flat_map(|step| &step.actions) {
            if let Verb::Send { manifest, .. } = &action.verb {
                for document in manifest.documents(&self.values)? {
                    addresses.push(self.address_of(&document).await?);
                }
            }
            for object in &action.makes {
                addresses.push(self.address(object).await?);
            }
        }
        for address in addresses {
            self.find_own(&address).await?;
        }
        Ok(())
    }
}
