//! Deleting what the exercise made, and nothing else.

use std::{convert::Infallible, time::Duration};

use anyhow::{Result, bail};
use futures::future::try_join_all;
use serde_json::Value;

use super::{Ledger, removal};
use crate::{
    api::{Cluster, Request},
    base::error::Failure,
    model::{Address, Resource, journal::Owned},
    ui::terminal,
};

/// Above a pod's default 30 s of grace, which pods that a controller deletes may use up.
const DEADLINE: Duration = Duration::from_secs(45);

pub struct Cleanup<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) ledger: &'a Ledger,
    pub(super) has_kubelet: bool,
}

impl Cleanup<'_> {
    /// The exercise's objects that still exist, newest first.
    pub async fn own_objects(&self) -> Result<Vec<(Address, Value)>> {
        let owned = self.ledger.all();
        let addresses = owned.iter().rev().map(|owned| &owned.address);
        let found =
            try_join_all(addresses.clone().map(async |address| self.cluster.find(&address.path()).await))
                .await?;
        let mut own = Vec::new();
        for (address, object) in addresses.zip(found).filter_map(|(address, object)| Some((address, object?)))
        {
            if self.ledger.owns(address, &object) {
                own.push((address.clone(), object));
            } else {
                terminal::warn(format!(
                    "{address} stays, because somebody has replaced the one that this lab made"
                ));
            }
        }
        Ok(own)
    }

    /// Deletes the exercise's objects and waits until they are gone. Returns how many there were.
    pub async fn clean(&self) -> Result<usize> {
        let objects = self.own_objects().await?;
        for (address, object) in &objects {
            self.delete_now(address, object).await?;
        }
        let removals = try_join_all(
            objects
                .iter()
                .map(|(address, object)| removal::await_removal(self.cluster, address, object, DEADLINE)),
        );
        let obstacles = tokio::select! {
            obstacles = removals => obstacles?,
            Err(error) = self.end_terminating_pods(), if !self.has_kubelet => return Err(error),
        };
        let obstacles: Vec<String> = obstacles.into_iter().flatten().collect();
        if !obstacles.is_empty() {
            let failure = Failure::unavailable(obstacles.join("\n"));
            bail!(failure.hint(
                "remove what holds it, such as a pod that uses a claim, then run the same command again"
            ));
        }
        // A controller may have replaced one of its objects before it went itself.
        for (address, object) in self.remade(&objects).await? {
            self.delete_now(&address, &object).await?;
        }
        for owned in self.ledger.all() {
            self.ledger.disown(&owned.address)?;
        }
        Ok(objects.len())
    }

    async fn remade(&self, deleted: &[(Address, Value)]) -> Result<Vec<(Address, Value)>> {
        let by_controller = |owned: &Owned| owned.proof == crate::model::journal::Proof::ByController;
        if deleted.is_empty() || !self.ledger.all().iter().any(by_controller) {
            Ok(Vec::new())
        } else {
            self.own_objects().await
        }
    }

    async fn delete_now(&self, address: &Address, object: &Value) -> Result<()> {
        let exchange = self.cluster.send(removal::request(address, object, self.has_kubelet, false)).await?;
        // Gone, or replaced by another, since it was read.
        if !matches!(exchange.status, 404 | 409) {
            exchange.accepted()?;
        }
        Ok(())
    }

    /// With no kubelet, a pod that a controller deletes would stay Terminating and pin its claim.
    async fn end_terminating_pods(&self) -> Result<Infallible> {
        let (api_version, kind, plural) = ("v1".to_owned(), "Pod".to_owned(), "pods".to_owned());
        let resource = Resource { api_version, kind, plural, namespaced: true };
        let has_grace = |pod: &Value| {
            pod["metadata"]["deletionGracePeriodSeconds"].as_u64().is_some_and(|grace| grace > 0)
        };
        loop {
            let any = |pods: &[&Value]| pods.iter().any(|pod| has_grace(pod));
            let pods = self.cluster.watch_until(Request::get("/api/v1/pods"), DEADLINE, any).await?.objects;
            for pod in pods.iter().filter(|pod| has_grace(pod)) {
                let text = |key: &str| pod["metadata"][key].as_str().unwrap_or_default().to_owned();
                let address =
                    Address { resource: resource.clone(), namespace: text("namespace"), name: text("name") };
                self.delete_now(&address, pod).await?;
            }
        }
    }
}
