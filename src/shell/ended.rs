//! How a command in the lab's shell ended.

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::model::journal::CommandRun;

pub struct Ended {
    /// Without the command's text.
    pub run: CommandRun,
    /// Of each program in its last pipeline.
    pub statuses: Vec<i32>,
    /// It ended the shell, and a new one took over.
    pub lost_shell: bool,
    /// It was cut short under `set -e`.
    pub aborted: bool,
    /// The pod or host that it was meant for has no shell open, so it did not run.
    pub lost_session: bool,
    /// A program that it called, and that does not run on this computer.
    pub refused: Option<String>,
    /// Background jobs may print more.
    pub has_jobs: bool,
}

/// The first line that `run.sh` prints.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    /// The exit code, then the pipeline's statuses or the word `aborted`. No code at a deadline.
    statuses: String,
    replaced: bool,
    gone: bool,
    refused: Option<String>,
    has_jobs: bool,
}

impl Ended {
    pub(super) fn read(report: CommandRun, limit: usize) -> Result<Self> {
        let (header, stdout) = report.stdout.split_once('\n').unwrap_or_default();
        let header: Header = serde_json::from_str(header).context("the lab's shell gave no report")?;
        let mut statuses = header.statuses.split(' ').filter_map(|word| word.parse().ok());
        let truncated = stdout.len().max(report.stderr.len()) >= limit;
        Ok(Self {
            run: CommandRun {
                command: String::new(),
                stdout: stdout.to_owned(),
                exit: statuses.next(),
                truncated,
                ..report
            },
            statuses: statuses.collect(),
            lost_shell: header.replaced,
            aborted: header.statuses.contains("aborted"),
            lost_session: header.gone,
            refused: header.refused,
            has_jobs: header.has_jobs,
        })
    }
}
