//! The objects that an exercise's own commands made, as kubectl reports them.

use std::{sync::LazyLock, time::Instant};

use anyhow::Result;
use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use super::Ledger;
use crate::{
    api::{Cluster, Discovery, Request},
    model::{Address, Resource},
    ui::terminal,
};

static CREATED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^([a-z0-9.-]+)/(\S+) (?:created|exposed|autoscaled|serverside-applied)$")
        .expect("the pattern is valid")
});

/// kubectl names no namespace, so only the age tells the new object from its namesakes.
/// The server's clock and stamps count whole seconds, so an age can be off by up to two.
fn newest_since(objects: Vec<Value>, since: Timestamp) -> Option<Value> {
    let born = |object: &Value| object["metadata"]["creationTimestamp"].as_str()?.parse::<Timestamp>().ok();
    let is_new = |object: &Value| born(object).is_some_and(|born| born.as_second() >= since.as_second());
    objects.into_iter().filter(is_new).max_by_key(born)
}

pub struct Created<'a> {
    pub cluster: &'a Cluster,
    pub discovery: &'a Discovery,
    pub ledger: &'a Ledger,
}

impl Created<'_> {
    /// Records as the exercise's each object that `stdout` reports, if it is no older than the command.
    /// True if there was one.
    pub async fn own(&self, stdout: &str, began: Instant) -> Result<bool> {
        let mut any = false;
        for (_, [resource, name]) in CREATED.captures_iter(stdout).map(|found| found.extract()) {
            match self.find_created(resource, name, began).await {
                Ok(Some((address, object))) => {
                    self.ledger.own_by_uid(&address, &object)?;
                    any = true;
                }
                Ok(None) => {}
                // A command may have taken the server down on purpose.
                Err(error) => terminal::warn(format!("{resource}/{name} will not be cleaned up: {error:#}")),
            }
        }
        Ok(any)
    }

    async fn find_created(
        &self,
        resource: &str,
        name: &str,
        began: Instant,
    ) -> Result<Option<(Address, Value)>> {
        let resource = self.discovery.named(resource).await?;
        let everywhere = Resource { namespaced: false, ..resource.clone() };
        let address = Address { resource: everywhere, namespace: String::new(), name: name.to_owned() };
        let mut list = self.cluster.call(Request::list_of(&address)).await?;
        let mut objects = list["items"].as_array_mut().map(std::mem::take).unwrap_or_default();
        objects.retain(|object| !self.ledger.owns(&address, object));
        // By the server's clock, which may be far from this computer's.
        let since = self.cluster.clock().await? - began.elapsed();
        Ok(newest_since(objects, since).map(|mut object| {
            let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default().to_owned();
            object["kind"] = resource.kind.as_str().into();
            (Address { resource, namespace, ..address }, object)
        }))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_dry_run_or_a_change_is_no_creation() {
        let output =
            "pod/a created (server dry run)\npod/b configured\nstorageclass.storage.k8s.io/c created\n";
        assert_eq!(CREATED.captures_iter(output).map(|found| found[2].to_owned()).collect::<Vec<_>>(), ["c"]);
    }

    #[test]
    fn an_older_namesake_is_not_ours() {
        let objects = vec![json!({"metadata": {"creationTimestamp": "2026-01-01T10:00:00Z"}})];
        assert!(newest_since(objects.clone(), "2026-01-01T10:00:00.9Z".parse().unwrap()).is_some());
        assert!(newest_since(objects, "2026-01-01T10:00:01Z".parse().unwrap()).is_none());
    }
}
