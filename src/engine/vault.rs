//! `secrets.json`: the values to mask, kept beside the lab's keys and removed with them.

use std::{
    cell::Cell,
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::{files::Stored, secrets};

#[derive(Default, Serialize, Deserialize)]
struct Masked {
    values: BTreeSet<String>,
}

impl Stored for Masked {
    const VERSION: u32 = 1;
}

pub struct Vault {
    file: PathBuf,
    stored: Cell<usize>,
}

impl Vault {
    /// A damaged file must not stop a teardown, so it counts as empty.
    pub fn open(private_dir: &Path) -> Self {
        let file = private_dir.join("secrets.json");
        let Masked { values } = Masked::load(&file).ok().flatten().unwrap_or_default();
        let stored = values.len().into();
        secrets::remember(values);
        Self { file, stored }
    }

    pub fn save(&self) -> Result<()> {
        let values = secrets::learned();
        if self.stored.replace(values.len()) == values.len() {
            Ok(())
        } else {
            Masked { values }.store(&self.file)
        }
    }
}
