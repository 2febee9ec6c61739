//! Look-ups over a snapshot, built once so that no claim needs a scan of another kind.

use std::collections::{HashMap, HashSet};

use super::{
    matching::Stock,
    objects::{Claim, Class, Key, Pod, Volume},
    origin::{Controllers, Evidence},
    snapshot::Snapshot,
};

/// A pod that mounts a claim.
#[derive(Clone, Copy, Debug)]
pub struct User<'a> {
    pub pod: &'a Pod,
    /// The template, if the claim is one of the pod's ephemeral volumes.
    pub ephemeral: Option<&'a Claim>,
}

/// Each `None` is a kind that is not known.
pub struct Index<'a> {
    controllers: Controllers<'a>,
    pub default_classes: Vec<String>,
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

    pub fn evidence(&self, claim: &'a Claim) -> Evidence<'a> {
        let template = || self.users(claim)?.iter().find_map(|user| user.ephemeral);
        match Evidence::of(claim, &self.controllers) {
            // One manager both made and defaulted the claim, which only the template can show.
            Evidence::TemplatedBy(manager) if template().is_some_and(Claim::omits_class) => {
                Evidence::DefaultedBy(manager)
            }
            evidence => evidence,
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
            if mount.ephemeral.is_some()
                && !claim.metadata.owner_references.iter().any(|to| to.is_to(&pod.metadata))
            {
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
