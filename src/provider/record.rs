//! A provider's notes on what it has done, in the lab's private folder.

use std::{
    marker::PhantomData,
    path::{Path, PathBuf},
};

use anyhow::Result;

use crate::base::files::{self, Stored};

#[derive(Clone)]
pub struct RecordFile<T> {
    folder: PathBuf,
    name: &'static str,
    content: PhantomData<T>,
}

impl<T: Stored + Clone + Default + PartialEq> RecordFile<T> {
    pub fn at(folder: &Path, name: &'static str) -> Self {
        Self { folder: folder.to_owned(), name, content: PhantomData }
    }

    pub fn read(&self) -> Result<T> {
        Ok(T::load(&self.folder.join(self.name))?.unwrap_or_default())
    }

    pub fn update(&self, change: impl FnOnce(&mut T)) -> Result<()> {
        let before = self.read()?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        files::create_private_dir(&self.folder)?;
        after.store(&self.folder.join(self.name))
    }
}
