//! Servers that run from files on nodes, where an exercise can change or stop them.

use anyhow::Result;
use async_trait::async_trait;

use super::Plan;
use crate::{api::Cluster, base::error::Failure};

#[async_trait(?Send)]
pub trait Upkeep {
    /// Has each node keep a copy of its files, if the cluster is in working order. Failures are only warned of.
    /// A copy that is there stays, unless `renew` is set.
    async fn save(&self, renew: bool) -> Result<()>;

    /// What brings the nodes back to their copies, and the servers back to work. Empty if all is well.
    async fn plan_restore(&self, occasion: Occasion) -> Result<Plan<'_>>;

    /// Waits for a restart that is under way, but not for a server that is known to be broken.
    async fn contact(&self) -> Result<Contact>;
}

#[derive(Clone, Copy, Debug)]
pub struct Occasion {
    /// The changes may be the owner's own, so they stay unless the API server is down.
    pub only_if_down: bool,
    /// No other restoration follows in this command, so what stays is worth a warning.
    pub is_last: bool,
}

/// A client for a server that need not answer.
pub struct Contact {
    pub cluster: Cluster,
    pub outage: Option<Failure>,
}

impl Contact {
    pub fn answering(self) -> Result<Cluster> {
        self.outage.map_or(Ok(self.cluster), |outage| Err(outage.into()))
    }
}
