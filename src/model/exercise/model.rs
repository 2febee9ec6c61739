//! An exercise once loaded, whatever it was written in.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Fence, JsonPath, Manifest, NodeVariable, ObjectName, Template, Test, Values};
use crate::{base::release::Release, model::topology::Role};

#[derive(Debug, Default)]
pub struct Exercise {
    pub name: String,
    pub title: String,
    pub about: String,
    pub variables: Values,
    pub requires: Preconditions,
    pub steps: Vec<Step>,
    pub expect: Expect,
    pub read_on: Option<Question>,
    pub script: Option<Script>,
}

/// What an exercise has whose steps are shell commands.
#[derive(Debug)]
pub struct Script {
    /// Of its files, for the user's consent to run them.
    pub digest: String,
    pub teardown: Vec<Action>,
    /// The lines of fences that their author may expect to run, and that do not.
    pub stray_fences: Vec<usize>,
}

/// A claim that an exercise makes, and the step that first does.
#[derive(Debug)]
pub struct PlannedClaim {
    pub namespace: String,
    pub name: String,
    pub step: usize,
}

impl PlannedClaim {
    pub fn is(&self, namespace: &str, name: &str) -> bool {
        self.namespace == namespace && self.name == name
    }
}

/// What must be true of the cluster before the first step.
#[derive(Debug, Default)]
pub struct Preconditions {
    pub no_default_class: bool,
    pub workers: usize,
    pub kubernetes: Option<Release>,
    pub absent: Vec<ObjectName>,
}

#[derive(Debug, Default)]
pub struct Step {
    pub number: usize,
    pub title: String,
    pub about: String,
    pub question: Option<Question>,
    pub actions: Vec<Action>,
    pub predictions: Vec<Prediction>,
    /// The variables to look up before the step runs.
    pub node_variables: Vec<NodeVariable>,
}

#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    pub explanation: Option<String>,
}

#[derive(Debug, Default)]
pub struct Expect {
    pub about: String,
    /// The claims of the table. Without a list, it holds all that the steps make.
    pub claims: Option<Vec<String>>,
    pub actions: Vec<Action>,
    pub predictions: Vec<Prediction>,
    pub node_variables: Vec<NodeVariable>,
}

#[derive(Debug)]
pub struct Action {
    pub verb: Verb,
    /// The name by which predictions refer to its answer.
    pub name: Option<String>,
    /// A refusal, a failed command or a missed deadline is an answer, not a failed requirement.
    pub may_fail: bool,
    pub needs: Option<Need>,
    /// The parts of the answer to print.
    pub show: Vec<JsonPath>,
    /// Objects that controllers make because of this action, and that the exercise therefore owns.
    pub makes: Vec<ObjectName>,
}

impl Action {
    pub fn fence(&self) -> Option<&Fence> {
        if let Verb::Commands(fence) = &self.verb { Some(fence) } else { None }
    }

    /// The names by which predictions refer to its answers.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        let marks = self.fence().into_iter().flat_map(|fence| &fence.marks);
        self.name.iter().chain(marks.flat_map(|mark| &mark.name))
    }
}

#[derive(Debug)]
pub enum Verb {
    /// Commands for the lab's shell. A step that has these has no other action.
    Commands(Fence),
    Send {
        how: Sending,
        manifest: Manifest,
    },
    /// Server-side dry-run creates, repeated until the answer passes the test.
    DryRun {
        manifest: Manifest,
        until: Test,
        patience: Duration,
    },
    Patch {
        object: ObjectName,
        patch: Value,
    },
    Delete {
        object: ObjectName,
        patience: Duration,
    },
    Get {
        object: ObjectName,
    },
    Discover {
        group: String,
    },
    Wait {
        object: ObjectName,
        until: Until,
        patience: Duration,
    },
    Fetch {
        url: Template,
    },
    Shell {
        on: Role,
        script: Template,
        patience: Duration,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sending {
    Apply,
    Create,
}

#[derive(Debug)]
pub enum Until {
    Passes(Test),
    Event { reason: String },
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Need {
    /// Pods must really run.
    Kubelet,
    /// labctl must be able to log in to the nodes.
    Node,
}

/// What the text says will happen.
#[derive(Debug)]
pub struct Prediction {
    pub id: String,
    pub says: String,
    pub checks: Vec<Check>,
}

impl Prediction {
    pub fn reads_claims(&self) -> bool {
        self.checks.iter().any(|check| matches!(check.subject, Subject::Claim(_) | Subject::Claims))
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
    /// One claim's row of the Expect table.
    Claim(String),
    /// All of that table's rows.
    Claims,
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
