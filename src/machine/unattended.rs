//! This computer, for a long script that must run to its end when labctl does not.

use std::{
    fs::{self, File},
    io::Read,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use async_trait::async_trait;
use tokio::time::timeout;

use super::{Listener, Machine, Script, computer::exit_code, process, script::Output};
use crate::{base::files, model::journal::CommandRun};

const POLL: Duration = Duration::from_millis(100);

/// Runs a script under `bash -e`, out of reach of Ctrl-C, once any earlier one of its `kind` has ended.
/// Both streams go to one file, since a pipe would end the script along with labctl.
pub struct Unattended {
    /// A noun, such as `hook`. It also names the files.
    pub kind: &'static str,
    pub files_dir: PathBuf,
    pub working_dir: Option<PathBuf>,
}

#[async_trait(?Send)]
impl Machine for Unattended {
    fn name(&self) -> &str {
        "localhost"
    }

    async fn expose(&self, port: u16) -> Result<u16> {
        Ok(port)
    }

    async fn execute(&self, script: &Script, listener: Listener<'_>) -> Result<CommandRun> {
        let file = |extension: &str| self.files_dir.join(self.kind).with_extension(extension);
        let what = format!("the {} that an earlier command left running", self.kind);
        let turn = process::take_turn(&file("lock"), &what, script.deadline).await?;
        files::write_private(&file("sh"), script.unframed()?)?;
        let mut bash = process::holding(&turn, &file("out"))?;
        bash.args(["bash", "-e"]).arg(file("sh"));
        if let Some(folder) = self.working_dir.as_ref().filter(|folder| folder.is_dir()) {
            bash.current_dir(folder);
        }
        let started = Instant::now();
        let mut child = bash.spawn().with_context(|| format!("cannot start {}", script.name))?;

        let (mut printed, mut output) = (File::open(file("out"))?, Output::unframed());
        let exit = loop {
            let ended = timeout(POLL, child.wait()).await.ok().transpose()?;
            let mut bytes = Vec::new();
            printed.read_to_end(&mut bytes)?;
            output.out.feed(&bytes).into_iter().try_for_each(&mut *listener)?;
            if let Some(status) = ended {
                break Some(exit_code(status));
            }
            if started.elapsed() > script.deadline {
                process::end_group(child).await;
                break None;
            }
        };
        output.out.finish().into_iter().try_for_each(listener)?;
        fs::remove_file(file("out"))?;
        Ok(output.into_run(self.name(), script, exit, started.elapsed()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{machine::Recorder, ui::progress::Line};

    #[tokio::test]
    async fn a_failure_shows_both_streams_up_to_the_last_unfinished_line() {
        let dir = tempfile::tempdir().unwrap();
        let machine = Unattended { kind: "hook", files_dir: dir.path().into(), working_dir: None };
        let script = Script::as_user("it", "echo a; printf b >&2; false; echo c", Duration::from_secs(60));
        let performed = Recorder::storing_nothing().perform(&machine, &script, &Line::new("test")).await;
        assert_eq!(
            performed.err().unwrap().to_string(),
            "it failed on localhost: it exited with 1\n  a\n  b"
        );
    }
}
