//! The objects that an exercise's own commands made, as kubectl reports them.

use std::sync::LazyLock;

use anyhow::Result;
use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use super::Runner;
use crate::cluster::{Address, Resource};

static CREATED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^([a-z0-9.-]+)/(\S+) (?:created|exposed|autoscaled|serverside-applied)$")
        .expect("the pattern is valid")
});

/// kubectl names no namespace, so only the age tells the new object from its namesakes.
fn newest_since(list: &Value, since: Timestamp) -> Option<&Value> {
    let born = |object: &Value| object["metadata"]["creationTimestamp"].as_str()?.parse::<Timestamp>().ok();
    let objects = list["items"].as_array()?.iter();
    objects.filter(|object| born(object).is_some_and(|born| born >= since)).max_by_key(|object| born(object))
}

impl Runner<'_> {
    /// Records as the exercise's each object that `stdout` reports, if it is no older than the command.
    /// True if there was one.
    pub(super) async fn own_created(&mut self, stdout: &str, since: Timestamp) -> Result<bool> {
        let mut any = false;
        for (_, [resource, name]) in CREATED.captures_iter(stdout).map(|found| found.extract()) {
            // A command may have taken the server down, or printed such words about something else.
            let Ok(resource) = self.discovery.named(resource).await else { continue };
            let everywhere = Resource { namespaced: false, ..resource.clone() };
            let address = Address { resource: everywhere, namespace: String::new(), name: name.to_owned() };
            let mut list = self.cluster.call(address.as_list()).await.unwrap_or_default();
            if let Some(items) = list["items"].as_array_mut() {
                items.retain(|object| !self.owns(&address, object));
            }
            if let Some(mut object) = newest_since(&list, since).cloned() {
                let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default().to_owned();
                object["kind"] = resource.kind.as_str().into();
                self.own_by_uid(&Address { resource, namespace, ..address }, &object)?;
                any = true;
            }
        }
        Ok(any)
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
        let list = json!({"items": [{"metadata": {"creationTimestamp": "2026-01-01T10:00:00Z"}}]});
        assert!(newest_since(&list, "2026-01-01T10:00:00Z".parse().unwrap()).is_some());
        assert!(newest_since(&list, "2026-01-01T10:00:01Z".parse().unwrap()).is_none());
    }
}
