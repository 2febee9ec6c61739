//! Running scripts on one host.

use std::{
    fmt::Display,
    path::PathBuf,
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use openssh::Stdio;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{
    link::Link,
    script::{self, Event, Mark, Script, Stream},
    transcript::Transcript,
};
use crate::{
    base::{error::Failure, text},
    model::journal::{CommandRun, Entry},
    store::Journal,
    ui::progress::Line,
};

/// The host stops a script at its deadline. This is for a host that does not.
const GRACE: Duration = Duration::from_secs(10);

/// What `timeout` exits with, after its first signal and after its second.
const TIMED_OUT: [i32; 2] = [124, 137];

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
        let run = self.execute(script, |event| transcript.add(event)).await?;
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

    /// Runs a script. Only a lost connection, or a login that cannot run it, is an error.
    pub async fn execute(
        &self,
        script: &Script,
        mut on_event: impl FnMut(Event) -> Result<()>,
    ) -> Result<CommandRun> {
        let session = self.link.session().await?;
        let mark = format!("labctl:{}", text::random_hex::<8>()?);
        let (mut out, mut err) = (Stream::new(&mark), Stream::new(&mark));
        let started = Instant::now();
        let conversation = async {
            let mut shell = session.raw_command(script::SHELL);
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = shell.spawn().await.map_err(|_| self.link.lost())?;
            let pipes = (child.stdin().take(), child.stdout().take(), child.stderr().take());
            let (Some(mut stdin), Some(mut stdout), Some(mut stderr)) = pipes else {
                bail!("ssh gave no pipes")
            };
            // If the text does not arrive, the missing marks say so.
            let _ = stdin.write_all(script.framed(&mark).as_bytes()).await;
            drop(stdin);

            let (mut out_bytes, mut err_bytes) = (vec![0; 16 << 10], vec![0; 16 << 10]);
            let (mut out_open, mut err_open) = (true, true);
            // The end marks come before the end of the streams if the script left something running.
            while out_open || err_open {
                let events = tokio::select! {
                    read = stdout.read(&mut out_bytes), if out_open => {
                        let count = read.unwrap_or(0);
                        let events = out.feed(&out_bytes[..count]);
                        out_open = count > 0 && out.exit.is_none();
                        // A root script's standard output is its report, and the rest is its log.
                        if script.as_root { Vec::new() } else { events }
                    }
                    read = stderr.read(&mut err_bytes), if err_open => {
                        let count = read.unwrap_or(0);
                        let events = err.feed(&err_bytes[..count]);
                        err_open = count > 0 && err.exit.is_none();
                        events
                    }
                };
                events.into_iter().try_for_each(&mut on_event)?;
            }
            if out.exit.is_some() {
                return Ok(());
            }
            match child.wait().await {
                Ok(_) | Err(openssh::Error::Remote(_)) if !out.begun => {
                    let words = format!("{} {}", out.preamble.trim(), err.preamble.trim());
                    let message = format!("the login on {} cannot run bash: {}", self.name(), words.trim());
                    bail!(Failure::unavailable(message).hint(format!("try {}", self.link.target.by_hand())))
                }
                _ => bail!(self.link.lost()),
            }
        };
        match tokio::time::timeout(script.deadline + GRACE, conversation).await {
            Ok(ended) => ended?,
            Err(_) => bail!(self.link.lost()),
        }
        let elapsed = started.elapsed();
        Ok(CommandRun {
            place: self.name().to_owned(),
            command: script.recorded(),
            stdout: out.text(),
            stderr: err.text(),
            exit: out.exit.filter(|code| elapsed < script.deadline || !TIMED_OUT.contains(code)),
            truncated: out.truncated || err.truncated,
            millis: elapsed.as_millis() as u64,
        })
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
