//! `hosts.json`: what `up` has done to the hosts, written before it does it.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Hosts;
use crate::base::files::{self, Stored};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub guests: Guests,
    /// The nodes that may carry the lab's mark.
    pub touched: BTreeSet<String>,
    /// The SHA-256 of the CA of the cluster that the lab built.
    pub ca: Option<String>,
    pub has_pod_network: bool,
    /// The addresses of each node of an adopted cluster.
    pub addresses: BTreeMap<String, Vec<IpAddr>>,
    /// The nodes that may accept the lab's ssh key.
    pub key_lent_to: BTreeSet<String>,
    pub key_works: bool,
}

/// How far the create hook has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guests {
    #[default]
    NotCreated,
    Creating,
    Created,
}

impl Stored for Record {
    const VERSION: u32 = 1;
}

const FILE: &str = "hosts.json";

impl Hosts {
    pub(super) fn record(&self) -> Result<Record> {
        Ok(Record::load(&self.workspace.private_dir.join(FILE))?.unwrap_or_default())
    }

    pub(super) fn update_record(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let before = self.record()?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        files::create_private_dir(&self.workspace.private_dir)?;
        after.store(&self.workspace.private_dir.join(FILE))
    }
}
