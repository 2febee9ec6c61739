//! What a text says will happen, and where to look.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ObjectName, Test};

/// What the text says will happen.
#[derive(Debug)]
pub struct Prediction {
    pub id: String,
    pub says: String,
    pub checks: Vec<Check>,
}

impl Prediction {
    pub fn reads_table(&self) -> bool {
        self.checks.iter().any(|check| matches!(check.subject, Subject::Row(_) | Subject::Rows))
    }
}

#[derive(Debug)]
pub struct Check {
    pub label: String,
    pub subject: Subject,
    pub test: Test,
}

#[derive(Debug)]
pub enum Subject {
    /// A part of a named action's answer.
    Answer { action: String, part: Part },
    /// An object, read once the actions are done.
    Object(ObjectName),
    /// One row of the Expect table, by name.
    Row(String),
    /// All of that table's rows.
    Rows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Part {
    /// The object, list or documents that came back.
    Body,
    /// `accepted` or `refused`.
    Outcome,
    /// The HTTP status code.
    Status,
    /// The list of the server's warnings.
    Warnings,
    Stdout,
    Stderr,
    ExitCode,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Self::Body => "body",
            Self::Outcome => "outcome",
            Self::Status => "status",
            Self::Warnings => "warnings",
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::ExitCode => "exit code",
        }
    }
}
