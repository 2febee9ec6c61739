//! Running labctl's own scripts, which must succeed and are kept on record.

use std::{path::PathBuf, rc::Rc};

use anyhow::{Result, bail};

use super::{Machine, Report, Script, script::Mark, transcript::Transcript};
use crate::{base::error::Failure, model::journal::CommandRun, ui::progress::Line};

#[derive(Clone)]
pub struct Recorder {
    logs_dir: Option<PathBuf>,
    keep: Rc<dyn Fn(CommandRun) -> Result<()>>,
}

impl Recorder {
    /// Each machine gets a log in `logs_dir`, and each script that ends goes to `keep`.
    pub fn new(logs_dir: PathBuf, keep: impl Fn(CommandRun) -> Result<()> + 'static) -> Self {
        Self { logs_dir: Some(logs_dir), keep: Rc::new(keep) }
    }

    pub fn storing_nothing() -> Self {
        Self { logs_dir: None, keep: Rc::new(|_| Ok(())) }
    }

    /// Runs a script, with its progress on `line`. Any end but success is an error.
    pub async fn perform(&self, machine: &dyn Machine, script: &Script, line: &Line) -> Result<Report> {
        let mut transcript = Transcript::begin(machine.name(), &script.name, line, self.logs_dir.as_deref())?;
        let mut listener = |event| {
            transcript.add(event)?;
            if script.watched {
                line.tick(format!("{}: {}", script.name, transcript.last_line()));
            }
            Ok(())
        };
        let run = machine.execute(script, &mut listener).await?;
        let recorded = if script.confidential { "[redacted]".to_owned() } else { run.stdout.clone() };
        (self.keep)(CommandRun { stdout: recorded, ..run.clone() })?;
        if run.exit == Some(0) {
            return Ok(Report(run.stdout));
        }
        if script.as_root && run.exit.is_some() && transcript.marked(Mark::Root).is_none() {
            let message = format!("cannot become root on {}: {}", machine.name(), transcript.last_line());
            bail!(Failure::unavailable(message).hint(
                "give the user sudo with no password (`USER ALL=(ALL) NOPASSWD: ALL` in \
                 /etc/sudoers.d), or log in with `--ssh-user root`"
            ));
        }
        bail!(transcript.failure(run.exit, script.deadline))
    }
}
