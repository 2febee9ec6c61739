//! Which objects are the exercise's. No other is ever changed or deleted.

use std::rc::Rc;

use anyhow::{Result, bail};
use serde_json::Value;

use super::Recorder;
use crate::{
    api::Cluster,
    base::error::Failure,
    model::{
        Address,
        journal::{Entry, Owned, Proof, RetainedFolder},
        uid,
    },
    store::Folder,
};

fn is_proved(proof: &Proof, object: &Value, manager: &str) -> bool {
    match proof {
        Proof::Uid(known) => uid(object) == Some(known),
        Proof::ByController => true,
        // An object that is only a name has no fields for a manager to own.
        Proof::Sent => {
            let managers = object["metadata"]["managedFields"].as_array();
            managers.is_none_or(|managers| managers.iter().any(|entry| entry["manager"] == manager))
        }
    }
}

pub struct Ledger {
    recorder: Rc<Recorder>,
    cluster: Cluster,
    folder: Folder,
    field_manager: String,
}

impl Ledger {
    pub fn new(recorder: Rc<Recorder>, cluster: Cluster, folder: Folder, lab_id: &str) -> Self {
        Self { recorder, cluster, folder, field_manager: format!("labctl-{lab_id}") }
    }

    /// The field manager's name marks an object without changing its manifest.
    pub fn field_manager(&self) -> &str {
        &self.field_manager
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Owned> {
        self.recorder.history().owned.iter().cloned().collect()
    }

    pub fn disown(&self, address: &Address) -> Result<()> {
        self.recorder.record(Entry::Disowns(address.clone()))
    }

    pub fn owns(&self, address: &Address, object: &Value) -> bool {
        let owned = &self.recorder.history().owned;
        uid(object).is_some_and(|uid| owned.has_uid(uid))
            || owned.at(address).is_some_and(|owned| is_proved(&owned.proof, object, &self.field_manager))
    }

    /// The exercise's object at an address, if any is there. Somebody else's is an error.
    pub async fn find_own(&self, address: &Address) -> Result<Option<Value>> {
        let object = self.cluster.find(&address.path()).await?;
        if object.as_ref().is_some_and(|object| !self.owns(address, object)) {
            let failure = Failure::requirement(format!("{address} exists, and this lab did not make it"));
            bail!(failure.hint("labctl leaves it alone: delete it yourself, or use another cluster").hint(
                format!(
                    "if you made it by doing a step yourself, say so with {}",
                    self.folder.command("check N")
                )
            ));
        }
        Ok(object)
    }

    /// Records an object as the exercise's. `content` is what is sent, or what came back.
    pub fn own(&self, address: &Address, proof: Proof, content: &Value) -> Result<()> {
        let owned = Owned { address: address.clone(), proof, retains: RetainedFolder::of(content) };
        let is_known = self.recorder.history().owned.at(address) == Some(&owned);
        if is_known { Ok(()) } else { self.recorder.record(Entry::Owns(owned)) }
    }

    pub fn own_by_uid(&self, address: &Address, object: &Value) -> Result<()> {
        uid(object).map_or(Ok(()), |uid| self.own(address, Proof::Uid(uid.to_owned()), object))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn proves(proof: Proof, metadata: Value) -> bool {
        is_proved(&proof, &json!({"metadata": metadata}), "labctl-1")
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
