//! A container on Docker or Podman. Only commands that both have are used.

use std::{
    fmt,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use super::{
    Listener, Machine, Script,
    script::{self, Output},
};
use crate::{
    base::{error::Failure, text},
    model::journal::CommandRun,
    ui::progress,
};

const ANSWER_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Engine {
    Docker,
    Podman,
}

impl Engine {
    pub const ALL: [Self; 2] = [Self::Docker, Self::Podman];

    pub fn program(self) -> &'static str {
        match self {
            Self::Docker => "docker",
            Self::Podman => "podman",
        }
    }

    /// The standard output of a command that must succeed.
    pub async fn ask(self, arguments: &[&str]) -> Result<String> {
        let what = format!("`{self} {}`", arguments.first().unwrap_or(&""));
        let mut command = Command::new(self.program());
        command.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
        let ended =
            progress::waiting_for(&format!("for {what}"), timeout(ANSWER_DEADLINE, command.output())).await;
        let output = ended
            .ok()
            .with_context(|| format!("{what} did not end within {} s", ANSWER_DEADLINE.as_secs()))?;
        let output = output.with_context(|| format!("cannot run {self}"))?;
        if !output.status.success() {
            bail!("{what} failed: {}", text::tail(&String::from_utf8_lossy(&output.stderr), 2));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.program())
    }
}

/// Runs scripts as the container's root.
pub struct Container<'a> {
    pub engine: Engine,
    /// What the engine calls it.
    pub container: &'a str,
    /// What messages call it.
    pub name: &'a str,
}

#[async_trait(?Send)]
impl Machine for Container<'_> {
    fn name(&self) -> &str {
        self.name
    }

    async fn expose(&self, _port: u16) -> Result<u16> {
        bail!("{} forwards no port from a container to this computer", self.engine)
    }

    async fn execute(&self, script: &Script, listener: Listener<'_>) -> Result<CommandRun> {
        let mark = script::new_mark()?;
        let (mut output, started) = (Output::framed(&mark), Instant::now());
        let mut exec = Command::new(self.engine.program());
        exec.args(["exec", "--interactive", self.container]).args(script::SHELL.split(' '));
        exec.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut exec = exec.spawn().with_context(|| format!("cannot run {}", self.engine))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (exec.stdin.take(), exec.stdout.take(), exec.stderr.take())
        else {
            bail!("{} gave no pipes", self.engine)
        };
        let conversation = async {
            // If the text does not arrive, the missing marks say so.
            let _ = stdin.write_all(script.framed(&mark).as_bytes()).await;
            // Podman drops what is printed after bash has ended, and bash ends with its input.
            let read = output.read(stdout, stderr, script, listener).await;
            drop(stdin);
            read
        };
        timeout(script.deadline + script::GRACE, conversation).await.ok().transpose()?;
        if output.out.exit.is_none() {
            let why =
                Some(output.err.preamble.trim()).filter(|said| !said.is_empty()).unwrap_or("it was cut off");
            let failure = Failure::unavailable(format!("cannot run a script on {}: {why}", self.name));
            bail!(failure.hint(format!("`{} ps --all` shows whether {} runs", self.engine, self.container)));
        }
        Ok(output.into_framed_run(self.name, script, started.elapsed()))
    }
}
