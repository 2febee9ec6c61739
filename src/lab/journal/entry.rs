//! The journal's records, format version 1.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::cluster::Exchange;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub at: Timestamp,
    pub server: Option<String>,
    pub entry: Entry,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    Exchange(Exchange),
    Command(CommandRun),
}

/// The most that is kept of each of a command's two streams.
pub const MAX_STREAM_BYTES: usize = 1 << 20;

/// A shell command, and what came of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandRun {
    /// The node or host that it ran on.
    pub place: String,
    pub command: String,
    pub stdout: String,
    pub stderr: String,
    /// None when it was stopped at its deadline.
    pub exit: Option<i32>,
    /// A stream passed [`MAX_STREAM_BYTES`], and the rest of it was dropped.
    pub truncated: bool,
    pub millis: u64,
}
