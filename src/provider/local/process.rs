//! A process that outlives the command.
//!
//! Its standard input is its pid file, locked before it is forked. The kernel holds that lock for exactly as
//! long as the process lives, so a pid from before a crash or a restart is never taken for it. The process
//! writes the pid itself, so none runs unrecorded, whenever labctl is killed.

use std::{
    ffi::OsString,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

use super::{component::Component, confinement};
use crate::{
    base::{error::Failure, files, text},
    provider::Workspace,
};

/// It also closes what labctl's caller left open, such as a pipe that the caller waits on.
const LAUNCHER: &str = r#"echo $$ >&0 && exec "$@" 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-"#;
const STOP_DEADLINE: Duration = Duration::from_secs(30);
const LOG_WINDOW_BYTES: u64 = 1 << 20;
const LOG_LINES: usize = 8;

pub struct Process {
    pub component: Component,
    pid_file: PathBuf,
    pub log: PathBuf,
}

impl Process {
    pub fn of(component: Component, workspace: &Workspace) -> Self {
        Self {
            component,
            pid_file: workspace.private_dir.join(format!("{component}.pid")),
            log: workspace.logs_dir.join(format!("{component}.log")),
        }
    }

    pub fn is_running(&self) -> Result<bool> {
        let probe = || match File::open(&self.pid_file).map(|file| file.try_lock_shared()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Ok(Ok(())) => Ok(false),
            Ok(Err(TryLockError::WouldBlock)) => Ok(true),
            Err(error) | Ok(Err(TryLockError::Error(error))) => Err(error),
        };
        probe().with_context(|| format!("cannot read {}", self.pid_file.display()))
    }

    /// Starts it, which must not be running. The log of its last run is kept beside the new one.
    pub fn start(&self, program: &Path, arguments: &[OsString]) -> Result<Child> {
        if self.log.exists() {
            fs::rename(&self.log, self.log.with_extension("previous.log"))?;
        }
        let log = files::append_private(&self.log)?;
        let pid_file = files::append_private(&self.pid_file)?;
        pid_file.set_len(0)?;
        pid_file.lock()?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", LAUNCHER, "sh"]).arg(program).args(arguments);
        // etcd takes ETCD_* as flags, and the others would look for a proxy or a surrounding cluster.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        // Collecting less often takes about a tenth off the start, for 100 MB in the API server.
        command.env("GOGC", "400");
        command.current_dir("/").process_group(0).stdin(pid_file).stdout(log.try_clone()?).stderr(log);
        let mut spawn = || command.spawn().with_context(|| format!("cannot start {}", program.display()));
        if self.component == Component::ControllerManager {
            confinement::without_removal(spawn)
        } else {
            spawn()
        }
    }

    /// Kills it and waits for its end. etcd's own log makes that safe, and a graceful end takes seconds.
    pub async fn stop(&self) -> Result<()> {
        let started = Instant::now();
        loop {
            // A process that has only just been forked has not written its pid yet.
            let pid = self.pid();
            if !self.is_running()? {
                return Ok(());
            }
            let refusal = pid.and_then(|pid| kill_process_group(pid, Signal::KILL).err());
            if started.elapsed() > STOP_DEADLINE {
                let reason = refusal.map(|refusal| format!(": {refusal}")).unwrap_or_default();
                let failure = Failure::unavailable(format!("{} does not stop{reason}", self.component));
                bail!(failure.hint(format!("end the process that holds {}", self.pid_file.display())));
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    fn pid(&self) -> Option<Pid> {
        let pid = fs::read_to_string(&self.pid_file).ok()?.strip_suffix('\n')?.parse().ok()?;
        // Signalling group 1 would mean every process.
        (pid > 1).then(|| Pid::from_raw(pid))?
    }

    /// A failure that shows the end of the log, and says where the rest is.
    pub fn failure(&self, message: String) -> Failure {
        let failure = Failure::unavailable(match self.last_words().unwrap_or_default().as_str() {
            "" => message,
            words => format!("{message}\n{}", textwrap::indent(words, "  ")),
        });
        failure.hint(format!("the whole log is {}", self.log.display()))
    }

    fn last_words(&self) -> io::Result<String> {
        let mut log = File::open(&self.log)?;
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(LOG_WINDOW_BYTES)))?;
        let mut end = Vec::new();
        log.read_to_end(&mut end)?;
        Ok(last_words(&String::from_utf8_lossy(&end)))
    }
}

/// The last lines before the stack dump or the usage text that a Go program may leave with.
fn last_words(log: &str) -> String {
    let end = ["\ngoroutine ", "\nUsage:"].iter().filter_map(|start| log.find(start)).min();
    text::tail(&log[..end.unwrap_or(log.len())], LOG_LINES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_not_lost_behind_a_stack_dump_or_usage() {
        let noise = "more\n".repeat(100);
        assert_eq!(last_words(&format!("F0101 no room\ngoroutine 1 [running]:\n{noise}")), "F0101 no room");
        assert_eq!(last_words(&format!("Error: bad flag\nUsage:\n{noise}")), "Error: bad flag");
    }
}
