//! Commands on this computer that outlive labctl, one at a time.

use std::{
    fs::{File, TryLockError},
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{process::Command, time};

use crate::{base::files, ui::progress};

const POLL: Duration = Duration::from_millis(20);

/// Locks a file. Every holder's work has a deadline of its own, which bounds this wait.
pub async fn take_turn(path: &Path, what: &str) -> Result<File> {
    let file = files::append_private(path)?;
    progress::waiting_for(what, async {
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(()),
                Err(TryLockError::WouldBlock) => time::sleep(POLL).await,
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    })
    .await
    .with_context(|| format!("cannot lock {}", path.display()))?;
    Ok(file)
}

/// A command that outlives labctl and its Ctrl-C, and keeps `turn` until it ends.
/// A shell holds the lock, so that daemons which the command starts do not inherit it.
pub fn holding(turn: &File, output: &Path) -> Result<Command> {
    let output = files::append_private(output)?;
    output.set_len(0)?;
    let mut command = Command::new("sh");
    command.args(["-c", r#"("$@" </dev/null); exit"#, "labctl"]).process_group(0);
    command.stdin(turn.try_clone()?).stdout(output.try_clone()?).stderr(output);
    Ok(command)
}

/// Ends a command from [`holding`], with all that it started. Until it is reaped, its id is still its own.
pub async fn end_group(mut child: tokio::process::Child) {
    if let Some(group) = child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::TERM);
    }
    let _ = child.wait().await;
}
