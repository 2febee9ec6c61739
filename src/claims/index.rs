//! Look-ups over a snapshot, built once so that no claim needs a scan of another kind.

use std::collections::{HashMap, HashSet};

use super::{
    matching::Stock,
    objects::{Claim, Class, Key, Pod, Volume},
    origin::Controllers,
    snapshot::Snapshot,
};

/// A pod that mounts a claim.
#[derive(Clone, Copy, Debug)]
pub struct User<'a> {
    pub pod: &'a Pod,
    pub ephemeral: bool,
}

/// Each `None` is a kind that is not known.
pub struct Index<'a> {
    pub controllers: Controllers<'a>,
    pub default_classes: Vec<&'a str>,
    pub classes: Option<HashMap<&'a str, &'a Class>>,
    pub volumes: Option<HashMap<&'a str, &'a Volume>>,
    pub stock: Option<Stock<'a>>,
    pub drivers: Option<HashSet<&'a str>>,
    users: Option<HashMap<Key<'a>, Vec<User<'a>>>>,
}

impl<'a> Index<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let Snapshot { claims, classes, volumes, pods, drivers, .. } = snapshot;
        let managed = claims.iter().map(|claim| &claim.metadata).chain(volumes.iter().map(|pv| &pv.metadata));
        Self {
            controllers: Controllers::seen_in(managed),
            default_classes: snapshot.default_classes(),
            classes: classes.known().map(|all| all.iter().map(|one| (&*one.metadata.name, one)).collect()),
            volumes: volumes.known().map(|all| all.iter().map(|one| (&*one.metadata.name, one)).collect()),
            stock: volumes.known().map(Stock::of),
            drivers: drivers.known().map(|all| all.iter().map(|one| &*one.metadata.name).collect()),
            users: pods.known().map(|pods| users_by_claim(claims, pods)),
        }
    }

    pub fn users(&self, claim: &'a Claim) -> Option<&[User<'a>]> {
        Some(self.users.as_ref()?.get(&claim.metadata.key()).map_or(&[], Vec::as_slice))
    }
}

fn users_by_claim<'a>(claims: &'a [Claim], pods: &'a [Pod]) -> HashMap<Key<'a>, Vec<User<'a>>> {
    let claims: HashMap<Key, &Claim> = claims.iter().map(|claim| (claim.metadata.key(), claim)).collect();
    let mut users: HashMap<Key, Vec<User>> = HashMap::new();
    for pod in pods {
        for mount in pod.mounts() {
            let Some(&claim) = claims.get(&(&*pod.metadata.namespace, &*mount.claim)) else { continue };
            // An ephemeral volume never adopts a claim that merely has the right name.
            if mount.ephemeral && !claim.metadata.owner_references.iter().any(|to| to.is_to(&pod.metadata)) {
                continue;
            }
            let users = users.entry(claim.metadata.key()).or_default();
            if users.last().is_none_or(|last| last.pod.metadata.name != pod.metadata.name) {
                users.push(User { pod, ephemeral: mount.ephemeral });
            }
        }
    }
    users
}
