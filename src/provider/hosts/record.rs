//! `hosts.json`: what `up` has done to the hosts, written before it does it.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::IpAddr,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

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
    /// The nodes that are known to have a copy of their files to restore.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub saved_on: BTreeSet<String>,
    /// The nodes of an adopted cluster that may have a folder of labctl's for such copies.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub copies_on: BTreeSet<String>,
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

impl Record {
    /// Whether `up` has run a hook or changed a host, so that `teardown` has work to do.
    pub fn has_changed_anything(&self) -> bool {
        self.guests != Guests::NotCreated || !self.touched.is_empty()
    }
}

#[derive(Clone)]
pub struct RecordFile {
    folder: PathBuf,
}

impl RecordFile {
    pub fn in_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    pub fn read(&self) -> Result<Record> {
        Ok(Record::load(&self.path())?.unwrap_or_default())
    }

    pub fn update(&self, change: impl FnOnce(&mut Record)) -> Result<()> {
        let before = self.read()?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        files::create_private_dir(&self.folder)?;
        after.store(&self.path())
    }

    fn path(&self) -> PathBuf {
        self.folder.join("hosts.json")
    }
}
