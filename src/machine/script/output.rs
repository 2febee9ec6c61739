//! Reading a script's two streams while it runs.

use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::{Script, Stream};
use crate::{machine::Listener, model::journal::CommandRun};

pub struct Output {
    pub out: Stream,
    pub err: Stream,
}

impl Output {
    pub fn framed(mark: &str) -> Self {
        Self { out: Stream::new(mark), err: Stream::new(mark) }
    }

    pub fn unframed() -> Self {
        Self { out: Stream::unframed(), err: Stream::unframed() }
    }

    /// Reads until both streams end. Their end marks come sooner if the script left something running.
    pub async fn read(
        &mut self,
        mut stdout: impl AsyncRead + Unpin,
        mut stderr: impl AsyncRead + Unpin,
        script: &Script,
        listener: Listener<'_>,
    ) -> Result<()> {
        let (mut out_bytes, mut err_bytes) = (vec![0; 16 << 10], vec![0; 16 << 10]);
        let (mut out_open, mut err_open) = (true, true);
        while out_open || err_open {
            let events = tokio::select! {
                read = stdout.read(&mut out_bytes), if out_open => {
                    let count = read.unwrap_or(0);
                    let events = self.out.feed(&out_bytes[..count]);
                    out_open = count > 0 && self.out.exit.is_none();
                    // A root script's standard output is its report, and the rest is its log.
                    if script.as_root { Vec::new() } else { events }
                }
                read = stderr.read(&mut err_bytes), if err_open => {
                    let count = read.unwrap_or(0);
                    let events = self.err.feed(&err_bytes[..count]);
                    err_open = count > 0 && self.err.exit.is_none();
                    events
                }
            };
            events.into_iter().try_for_each(&mut *listener)?;
        }
        Ok(())
    }

    pub fn into_framed_run(self, place: &str, script: &Script, took: Duration) -> CommandRun {
        /// What `timeout` exits with, after its first signal and after its second.
        const TIMED_OUT: [i32; 2] = [124, 137];
        let exit = self.out.exit.filter(|code| took < script.deadline || !TIMED_OUT.contains(code));
        self.into_run(place, script, exit, took)
    }

    pub fn into_run(self, place: &str, script: &Script, exit: Option<i32>, took: Duration) -> CommandRun {
        CommandRun {
            place: place.to_owned(),
            command: script.recorded(),
            stdout: self.out.text(),
            stderr: self.err.text(),
            exit,
            truncated: self.out.truncated || self.err.truncated,
            millis: took.as_millis() as u64,
        }
    }
}
