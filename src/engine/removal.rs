//! Deleting one object, and waiting until it is gone.

use std::time::Duration;

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use crate::{
    api::{Cluster, Request},
    compare::verdict::in_words,
    model::{Address, uid},
};

/// Waits for a deleted object to go. If it stays, the result says what holds it.
pub async fn await_removal(
    cluster: &Cluster,
    address: &Address,
    object: &Value,
    deadline: Duration,
) -> Result<Option<String>> {
    let is_gone = |found: &[&Value]| found.iter().all(|other| uid(other) != uid(object));
    let watched =
        cluster.wait_for(&format!("{address} to go"), Request::list_of(address), deadline, is_gone).await?;
    Ok(watched.objects.first().filter(|_| !watched.met).map(|object| {
        let holder = match &object["metadata"]["finalizers"] {
            Value::Null => String::new(),
            finalizers => format!(", held by the finalizer {}", in_words(finalizers)),
        };
        format!("{address} is still there after {} s{holder}", deadline.as_secs())
    }))
}

/// Deletes exactly this object, and no later one of its name.
pub fn request(address: &Address, object: &Value, has_kubelet: bool, rehearse: bool) -> Request {
    let mut options = json!({"preconditions": {"uid": uid(object)}, "propagationPolicy": "Background"});
    if address.resource.plural == "pods" {
        // With no kubelet to confirm its end, a pod that is given any grace stays for ever.
        options["gracePeriodSeconds"] = json!(u8::from(has_kubelet));
    }
    if rehearse {
        options["dryRun"] = json!(["All"]);
    }
    Request::new(Method::DELETE, address.path()).body("application/json", options.to_string())
}
