//! A lab's folder: its state, its lock and its journal.

mod state;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

pub use self::state::{Stage, State};
use crate::{
    base::{
        error::Failure,
        files::{self, Stored},
    },
    provider::{Provider, Workspace},
    store::{Folder, Journal, Lock},
};

pub struct Lab {
    pub folder: Folder,
    pub state: State,
    pub journal: Journal,
    /// Held by every command that changes the lab or adds to its journal.
    lock: Option<Lock>,
}

impl Lab {
    /// Opens a lab to look at it. Another command may be at work in it, and nothing is recorded.
    pub fn view(folder: Folder) -> Result<Self> {
        let state = State::of(&folder)?.ok_or_else(|| folder.missing())?;
        Ok(Self { journal: Journal::read_only(folder.journal_file()), folder, state, lock: None })
    }

    /// Opens a lab for this command alone.
    pub fn open(folder: Folder) -> Result<Self> {
        if !folder.state_file().exists() {
            bail!(folder.missing());
        }
        let lock = folder.lock()?;
        let state = State::of(&folder)?.ok_or_else(|| folder.missing())?;
        Self::resume(folder, state, lock)
    }

    pub fn resume(folder: Folder, state: State, lock: Lock) -> Result<Self> {
        let journal = Journal::open(folder.journal_file())?;
        journal.set_server(state.server.clone());
        Ok(Self { folder, state, journal, lock: Some(lock) })
    }

    /// Starts a new lab in the folder. An earlier lab's journal is kept beside the new one.
    pub fn create(folder: Folder, state: State, lock: Lock) -> Result<Self> {
        if let Some(earlier) = State::of(&folder)?.filter(|_| folder.journal_file().exists()) {
            std::fs::rename(folder.journal_file(), folder.archived_journal(&earlier.id))?;
        }
        files::remove_dir(&folder.logs_dir())?;
        let lab = Self::resume(folder, state, lock)?;
        lab.save()?;
        Ok(lab)
    }

    /// Undoes [`Lab::create`] for a lab that never came up, so that the earlier lab's run can be read again.
    pub fn give_way_to(self, earlier: &State) -> Result<()> {
        let Self { folder, state, .. } = &self;
        if folder.archived_journal(&earlier.id).exists() {
            std::fs::rename(folder.journal_file(), folder.archived_journal(&state.id))?;
            earlier.store(&folder.state_file())?;
            std::fs::rename(folder.archived_journal(&earlier.id), folder.journal_file())?;
        }
        Ok(())
    }

    /// Starts a new lab in place of this one, without letting go of the lock.
    pub fn replace(self, state: State) -> Result<Self> {
        Self::create(self.folder, state, self.lock.context("the lab is not locked")?)
    }

    /// A lab that is never stored, for planning.
    pub fn imagined(folder: Folder, state: State) -> Self {
        Self { journal: Journal::read_only(PathBuf::new()), folder, state, lock: None }
    }

    pub fn save(&self) -> Result<()> {
        self.state.store(&self.folder.state_file())
    }

    pub fn workspace(&self, offline: bool) -> Workspace {
        Workspace {
            lab: self.folder.clone(),
            id: self.state.id.clone(),
            private_dir: self.folder.private_dir(),
            logs_dir: self.folder.logs_dir(),
            journal: self.journal.clone(),
            offline,
            dry_run: self.lock.is_none(),
        }
    }

    pub fn provider(&self, offline: bool) -> Result<Box<dyn Provider>> {
        self.state.site.open(self.workspace(offline))
    }

    /// Refuses unless `up` has finished and `teardown` has not begun.
    pub fn require_ready(&self) -> Result<()> {
        let (stands, advice) = match self.state.stage {
            Stage::Ready => return Ok(()),
            Stage::Starting => ("is not up yet", format!("finish it with {}", self.folder.command("up"))),
            Stage::Stopping => {
                ("is half torn down", format!("finish that with {}", self.folder.command("teardown")))
            }
            Stage::Down => ("was torn down", format!("start a new one with {}", self.folder.command("up"))),
        };
        bail!(Failure::unavailable(format!("the lab `{}` {stands}", self.folder.name)).hint(advice))
    }
}
