//! Where a lab keeps its files.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Lock;
use crate::base::{
    error::Failure,
    files::{self, Stored},
    name::Name,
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
        Ok(Self { name: name.clone(), path: files::state_dir()?.join(files::LABS).join(&**name) })
    }

    /// Every folder that a lab has used, by name.
    pub fn all() -> Result<Vec<Self>> {
        let names = lab_names(&files::state_dir()?.join(files::LABS));
        names.iter().filter_map(|name| name.parse().ok()).map(|name| Self::named(&name)).collect()
    }

    pub fn stored_state<S: Stored>(&self) -> Result<Option<S>> {
        let state = S::load(&self.state_file())?;
        // The state is written before anything private, so the lab's servers may be running.
        if state.is_none() && self.private_dir().exists() && !self.state_file().exists() {
            bail!(files::damaged(&self.state_file(), "", "it is missing"));
        }
        Ok(state)
    }

    /// For keys, kubeconfigs and pids.
    pub fn private_dir(&self) -> PathBuf {
        self.path.join("private")
    }

    pub fn logs_dir(&self) -> PathBuf {
        self.path.join("logs")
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

    pub fn state_file(&self) -> PathBuf {
        self.path.join("state.json")
    }

    pub fn journal_file(&self) -> PathBuf {
        self.path.join("journal.jsonl")
    }

    /// What was kept of a node's edited files, once the lab has left the node.
    pub fn edited_files(&self, id: &str, node: &str) -> PathBuf {
        self.path.join(format!("edited-{id}-{node}.tar.gz"))
    }

    pub fn archived_journal(&self, id: &str) -> PathBuf {
        self.path.join(format!("journal-{id}.jsonl"))
    }

    pub fn missing(&self) -> Failure {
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
    let labs =
        folders.filter(|folder| ["state.json", "private"].iter().any(|it| folder.path().join(it).exists()));
    let mut names: Vec<String> = labs.map(|lab| lab.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}
