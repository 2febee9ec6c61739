//! Which objects are the exercise's. No other is ever changed or deleted.

use anyhow::{Result, bail};
use serde_json::Value;

use super::Runner;
use crate::{
    base::error::Failure,
    model::{
        Address,
        journal::{Entry, Owned, Proof, RetainedFolder},
    },
};

pub fn uid(object: &Value) -> Option<&str> {
    object["metadata"]["uid"].as_str()
}

fn is_proved(owned: &Owned, address: &Address, object: &Value, manager: &str) -> bool {
    let same_address = owned.address.path() == address.path();
    match &owned.proof {
        Proof::Uid(known) => uid(object) == Some(known),
        Proof::ByController => same_address,
        // An object that is only a name has no fields for a manager to own.
        Proof::Sent => {
            let managers = object["metadata"]["managedFields"].as_array();
            same_address
                && managers.is_none_or(|managers| managers.iter().any(|entry| entry["manager"] == manager))
        }
    }
}

fn retained_folder(volume: &Value) -> Option<RetainedFolder> {
    let spec = &volume["spec"];
    let policy = spec["persistentVolumeReclaimPolicy"].as_str().unwrap_or("Retain");
    let path = spec["local"]["path"].as_str().or(spec["hostPath"]["path"].as_str())?;
    let node = spec.pointer("/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/values/0");
    (volume["kind"] == "PersistentVolume" && policy == "Retain").then(|| RetainedFolder {
        path: path.to_owned(),
        node: node.and_then(Value::as_str).map(str::to_owned),
    })
}

impl Runner<'_> {
    /// The field manager's name marks an object without changing its manifest.
    pub(super) fn field_manager(&self) -> String {
        format!("labctl-{}", self.lab.state.id)
    }

    pub(super) fn owns(&self, address: &Address, object: &Value) -> bool {
        let manager = self.field_manager();
        self.history.owned.iter().any(|owned| is_proved(owned, address, object, &manager))
    }

    /// The exercise's object at an address, if any is there. Somebody else's is an error.
    pub(super) async fn find_own(&self, address: &Address) -> Result<Option<Value>> {
        let object = self.cluster.find(&address.path()).await?;
        if object.as_ref().is_some_and(|object| !self.owns(address, object)) {
            let failure = Failure::requirement(format!("{address} exists, and this lab did not make it"));
            bail!(failure.hint("labctl leaves it alone: delete it yourself, or use another cluster").hint(
                format!(
                    "if you made it by doing a step yourself, say so with {}",
                    self.lab.folder.command("check N")
                )
            ));
        }
        Ok(object)
    }

    /// Records an object as the exercise's. `content` is what is sent, or what came back.
    pub(super) fn own(&mut self, address: &Address, proof: Proof, content: &Value) -> Result<()> {
        let owned = Owned { address: address.clone(), proof, retains: retained_folder(content) };
        if self.history.owned.contains(&owned) { Ok(()) } else { self.record(Entry::Owns(owned)) }
    }

    pub(super) fn own_by_uid(&mut self, address: &Address, object: &Value) -> Result<()> {
        uid(object).map_or(Ok(()), |uid| self.own(address, Proof::Uid(uid.to_owned()), object))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Resource;

    fn proves(proof: Proof, metadata: Value) -> bool {
        let (api_version, kind, plural) = ("v1".to_owned(), "Pod".to_owned(), "pods".to_owned());
        let resource = Resource { api_version, kind, plural, namespaced: true };
        let address = Address { resource, namespace: "default".to_owned(), name: "a".to_owned() };
        let owned = Owned { address: address.clone(), proof, retains: None };
        is_proved(&owned, &address, &json!({"metadata": metadata}), "labctl-1")
    }

    #[test]
    fn a_namesake_is_not_ours() {
        assert!(proves(Proof::Uid("u".to_owned()), json!({"uid": "u"})));
        assert!(!proves(Proof::Uid("u".to_owned()), json!({"uid": "other"})));
    }

    #[test]
    fn an_object_whose_answer_was_lost_is_known_by_its_manager() {
        assert!(proves(Proof::Sent, json!({"managedFields": [{"manager": "labctl-1"}]})));
        assert!(!proves(Proof::Sent, json!({"managedFields": [{"manager": "kubectl-create"}]})));
    }
}
