//! The storage objects of a cluster, or of a dump of one.

use std::{cmp::Reverse, fmt};

use serde::{Deserialize, Serialize};

use super::{
    index::Index,
    objects::{Claim, Class, Driver, Event, Pod, Volume},
    row::Row,
};

/// Every object of a kind, or why they are not known. Not knowing is never the same as having none.
#[derive(Debug)]
pub enum Listing<T> {
    Known(Vec<T>),
    Unknown(String),
}

impl<T> Listing<T> {
    pub fn known(&self) -> Option<&[T]> {
        match self {
            Self::Known(objects) => Some(objects),
            Self::Unknown(_) => None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.known().into_iter().flatten()
    }

    fn gap(&self, kind: Kind) -> Option<Gap> {
        match self {
            Self::Known(_) => None,
            Self::Unknown(why) => Some(Gap { kind, why: why.clone() }),
        }
    }
}

/// The kinds that help to explain a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    StorageClasses,
    PersistentVolumes,
    Pods,
    Events,
    CsiDrivers,
}

impl Kind {
    /// Events and drivers only add to the explanation of one claim.
    pub fn bears_on_rows(self) -> bool {
        !matches!(self, Self::Events | Self::CsiDrivers)
    }
}

/// The name that kubectl and RBAC rules use.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A kind that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub kind: Kind,
    pub why: String,
}

#[derive(Debug)]
pub struct Snapshot {
    pub claims: Vec<Claim>,
    pub classes: Listing<Class>,
    pub volumes: Listing<Volume>,
    /// Only pods that use claims are needed.
    pub pods: Listing<Pod>,
    /// Only events about claims are needed.
    pub events: Listing<Event>,
    pub drivers: Listing<Driver>,
}

impl Snapshot {
    /// A row for each claim, by namespace and name.
    pub fn rows(&self) -> Vec<Row> {
        let index = Index::of(self);
        let mut rows: Vec<Row> = self.claims.iter().map(|claim| Row::of(claim, &index)).collect();
        rows.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
        rows
    }

    /// The claims that a server which defaults retroactively is about to change.
    pub fn awaiting_default(&self) -> Vec<(String, String)> {
        if self.default_classes().is_empty() {
            return Vec::new();
        }
        self.open_to_a_default().collect()
    }

    /// The claims that a default class would be given to.
    pub fn open_to_a_default(&self) -> impl Iterator<Item = (String, String)> {
        // A claim that names its volume is left alone, bound or not.
        let due = self.claims.iter().filter(|claim| claim.omits_class() && claim.spec.volume_name.is_empty());
        due.map(|claim| (claim.metadata.namespace.clone(), claim.metadata.name.clone()))
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let gaps = [
            self.classes.gap(Kind::StorageClasses),
            self.volumes.gap(Kind::PersistentVolumes),
            self.pods.gap(Kind::Pods),
            self.events.gap(Kind::Events),
            self.drivers.gap(Kind::CsiDrivers),
        ];
        gaps.into_iter().flatten().collect()
    }

    /// The classes marked as the default. The first is the one that Kubernetes picks.
    pub fn default_classes(&self) -> Vec<String> {
        let mut marked: Vec<_> = self.classes.iter().filter(|class| class.is_default()).collect();
        marked.sort_by_key(|class| (Reverse(class.metadata.creation_timestamp), &class.metadata.name));
        marked.iter().map(|class| class.metadata.name.clone()).collect()
    }
}
