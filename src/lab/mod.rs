//! A lab's folder: its state, its lock and its journal.

pub mod journal;
mod lock;
mod state;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub use self::{
    journal::Journal,
    lock::Lock,
    state::{Stage, State},
};
use crate::{
    error::Failure,
    files::{self, Stored},
    name::Name,
    provider::{Provider, Workspace},
};

pub const DEFAULT: &str = "default";

/// Where a lab of some name lives, whether or not there is one yet.
#[derive(Clone)]
pub struct Folder {
    pub name: Name,
    path: PathBuf,
}

impl Folder {
    pub fn named(name: &Name) -> Result<Self> {
        Ok(Self { name: name.clone(), path: files::state_dir()?.join("labs").join(&**name) })
    }

    pub fn state(&self) -> Result<Option<State>> {
        State::load(&self.state_file())
    }

    pub fn lock(&self) -> Result<Lock> {
        files::create_private_dir(&self.path)?;
        Lock::take(&self.path.join("lock"), &self.name)
    }

    pub fn try_lock(&self) -> Result<Option<Lock>> {
        files::create_private_dir(&self.path)?;
        Lock::try_take(&self.path.join("lock"))
    }

    /// How to say `command` for this lab, for use in a hint.
    pub fn command(&self, command: &str) -> String {
        match &*self.name {
            DEFAULT => format!("`labctl {command}`"),
            name => format!("`labctl {command} --lab {name}`"),
        }
    }

    fn state_file(&self) -> PathBuf {
        self.path.join("state.json")
    }

    fn journal_file(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    fn archived_journal(&self, lab: &State) -> PathBuf {
        self.path.join(format!("journal-{}.jsonl", lab.id))
    }

    fn missing(&self) -> Failure {
        let failure = Failure::unavailable(match &*self.name {
            DEFAULT => "there is no lab yet".to_owned(),
            name => format!("there is no lab named `{name}`"),
        });
        let failure = failure.hint(format!(
            "start one with {}, or with {} on your hosts",
            self.command("up"),
            self.command("up --topology pair")
        ));
        match self.path.parent().map(lab_names).filter(|names| !names.is_empty()) {
            Some(names) => failure.hint(format!("`--lab NAME` picks one of: {}", names.join(", "))),
            None => failure,
        }
    }
}

fn lab_names(labs: &Path) -> Vec<String> {
    let folders = labs.read_dir().into_iter().flatten().flatten();
    let labs = folders.filter(|folder| folder.path().join("state.json").exists());
    let mut names: Vec<String> = labs.map(|lab| lab.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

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
        let state = folder.state()?.ok_or_else(|| folder.missing())?;
        Ok(Self { journal: Journal::read_only(folder.journal_file()), folder, state, lock: None })
    }

    /// Opens a lab for this command alone.
    pub fn open(folder: Folder) -> Result<Self> {
        if !folder.state_file().exists() {
            bail!(folder.missing());
        }
        let lock = folder.lock()?;
        let state = folder.state()?.ok_or_else(|| folder.missing())?;
        Self::resume(folder, state, lock)
    }

    pub fn resume(folder: Folder, state: State, lock: Lock) -> Result<Self> {
        let journal = Journal::open(folder.journal_file())?;
        journal.set_server(state.server.clone());
        Ok(Self { folder, state, journal, lock: Some(lock) })
    }

    /// Starts a new lab in the folder. An earlier lab's journal is kept beside the new one.
    pub fn create(folder: Folder, state: State, lock: Lock) -> Result<Self> {
        if let Some(earlier) = folder.state()?.filter(|_| folder.journal_file().exists()) {
            std::fs::rename(folder.journal_file(), folder.archived_journal(&earlier))?;
        }
        files::remove_dir(&folder.path.join("logs"))?;
        let lab = Self::resume(folder, state, lock)?;
        lab.save()?;
        Ok(lab)
    }

    /// Undoes [`Lab::create`] for a lab that never came up, so that the earlier lab's run can be read again.
    pub fn give_way_to(self, earlier: &State) -> Result<()> {
        let Self { folder, state, .. } = &self;
        if folder.archived_journal(earlier).exists() {
            std::fs::rename(folder.journal_file(), folder.archived_journal(state))?;
            earlier.store(&folder.state_file())?;
            std::fs::rename(folder.archived_journal(earlier), folder.journal_file())?;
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
            private_dir: self.folder.path.join("private"),
            logs_dir: self.folder.path.join("logs"),
            journal: self.journal.clone(),
            offline,
        }
    }

    pub fn provider(&self, offline: bool) -> Result<Provider> {
        Provider::new(&self.state.site, self.workspace(offline))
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
