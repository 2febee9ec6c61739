//! The objects that a lab owns.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Owned, Proof};
use crate::model::Address;

#[derive(Clone, Default)]
pub struct Possessions {
    by_age: BTreeMap<usize, Owned>,
    age_by_path: HashMap<String, usize>,
    uids: HashSet<String>,
}

impl Possessions {
    pub fn add(&mut self, owned: Owned) {
        let next = self.by_age.last_key_value().map_or(0, |(age, _)| age + 1);
        let age = *self.age_by_path.entry(owned.address.path()).or_insert(next);
        self.forget(age);
        if let Proof::Uid(uid) = &owned.proof {
            self.uids.insert(uid.clone());
        }
        self.by_age.insert(age, owned);
    }

    pub fn remove(&mut self, address: &Address) {
        if let Some(age) = self.age_by_path.remove(&address.path()) {
            self.forget(age);
        }
    }

    pub fn at(&self, address: &Address) -> Option<&Owned> {
        self.by_age.get(self.age_by_path.get(&address.path())?)
    }

    /// Whichever version of its API it is read through.
    pub fn has_uid(&self, uid: &str) -> bool {
        self.uids.contains(uid)
    }

    /// Oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Owned> + Clone {
        self.by_age.values()
    }

    pub fn is_empty(&self) -> bool {
        self.by_age.is_empty()
    }

    fn forget(&mut self, age: usize) {
        if let Some(Owned { proof: Proof::Uid(uid), .. }) = self.by_age.remove(&age) {
            self.uids.remove(&uid);
        }
    }
}
