//! The user's own computer.

use std::{
    os::unix::process::ExitStatusExt,
    process::{ExitStatus, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use super::{Listener, Machine, Script, script::Output};
use crate::model::journal::CommandRun;

/// Runs each script in one plain bash, which hears the user's Ctrl-C.
pub struct ThisComputer;

#[async_trait(?Send)]
impl Machine for ThisComputer {
    fn name(&self) -> &str {
        "this computer"
    }

    async fn expose(&self, port: u16) -> Result<u16> {
        Ok(port)
    }

    async fn execute(&self, script: &Script, listener: Listener<'_>) -> Result<CommandRun> {
        let text = script.unframed()?;
        let started = Instant::now();
        let mut bash = Command::new("bash");
        // The script goes through a pipe, since arguments are there for anyone to read.
        bash.args(["-c", r#"eval "$(</dev/stdin)""#]).env_remove("BASH_ENV");
        bash.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut bash = bash.spawn().context("cannot run bash")?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (bash.stdin.take(), bash.stdout.take(), bash.stderr.take())
        else {
            bail!("bash gave no pipes")
        };
        let mut output = Output::unframed();
        let conversation = async {
            stdin.write_all(text.as_bytes()).await.context("cannot run bash")?;
            drop(stdin);
            output.read(stdout, stderr, script, listener).await?;
            anyhow::Ok(bash.wait().await?)
        };
        let status = timeout(script.deadline, conversation).await.ok().transpose()?;
        if status.is_none() {
            bash.kill().await?;
        }
        Ok(output.into_run(self.name(), script, status.map(exit_code), started.elapsed()))
    }
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_failing_script_is_an_answer() {
        let run =
            ThisComputer.run("printf out; echo err >&2; exit 3", Duration::from_secs(60)).await.unwrap();
        assert_eq!((&*run.stdout, &*run.stderr, run.exit), ("out", "err\n", Some(3)));
    }

    #[tokio::test]
    async fn a_script_is_stopped_at_its_deadline() {
        let run = ThisComputer.run("exec sleep 60", Duration::from_millis(50)).await.unwrap();
        assert_eq!(run.exit, None);
    }

    #[tokio::test]
    async fn a_script_for_a_hosts_root_is_refused() {
        let script = Script::as_root("test", &["true"], Duration::from_secs(60));
        assert!(ThisComputer.execute(&script, &mut |_| Ok(())).await.is_err());
    }
}
