//! Running scripts on one host.

use std::{fmt::Display, path::PathBuf, str::FromStr};

use anyhow::{Context, Result, bail};

use super::transcript::Transcript;
use crate::{
    base::error::Failure,
    machine::{Machine, Script, script::Mark, ssh::Link},
    model::journal::{CommandRun, Entry},
    store::Journal,
    ui::progress::Line,
};

pub struct Host {
    pub link: Link,
    pub journal: Journal,
    pub logs_dir: Option<PathBuf>,
}

impl Host {
    pub fn name(&self) -> &str {
        &self.link.name
    }

    /// Runs a script of labctl's own, which must succeed, and records it.
    pub async fn perform(&self, script: &Script, line: &Line) -> Result<Report> {
        let mut transcript = Transcript::begin(self.name(), &script.name, line, self.logs_dir.as_deref())?;
        let run = self.link.execute(script, &mut |event| transcript.add(event)).await?;
        let recorded = if script.confidential { "[redacted]".to_owned() } else { run.stdout.clone() };
        self.journal.append(Entry::Command(CommandRun { stdout: recorded, ..run.clone() }))?;
        if run.exit == Some(0) {
            return Ok(Report(run.stdout));
        }
        if script.as_root && run.exit.is_some() && transcript.marked(Mark::Root).is_none() {
            let message = format!("cannot become root on {}: {}", self.name(), transcript.last_line());
            bail!(Failure::unavailable(message).hint(
                "give the user sudo with no password (`USER ALL=(ALL) NOPASSWD: ALL` in \
                 /etc/sudoers.d), or log in with `--ssh-user root`"
            ));
        }
        bail!(transcript.failure(run.exit, script.deadline))
    }
}

/// A script's standard output: as a rule, `KEY VALUE` lines.
pub struct Report(pub String);

impl Report {
    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.all(key).next().map(str::to_owned)
    }

    /// The values that can be read as a `T`.
    pub fn each<T: FromStr>(&self, key: &str) -> Vec<T> {
        self.all(key).filter_map(|value| value.parse().ok()).collect()
    }

    pub fn required<T: FromStr<Err: Display>>(&self, key: &str) -> Result<T> {
        let value = self.all(key).next().with_context(|| format!("the host did not report its {key}"))?;
        value.parse().map_err(|error| anyhow::anyhow!("the host reported `{value}` as its {key}: {error}"))
    }
}
