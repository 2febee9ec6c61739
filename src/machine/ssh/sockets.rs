//! The folder of a lab's control sockets. It is short, since a socket's path must fit 104 bytes.

use std::{
    fs::{self, File, TryLockError},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use tokio::{process::Command, time};

use crate::{
    base::{error::Failure, files},
    ui::progress,
};

const POLL: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub struct Sockets(PathBuf);

impl Sockets {
    pub fn of_lab(id: &str) -> Self {
        Self(Path::new("/tmp").join(format!("labctl-{}", rustix::process::geteuid().as_raw())).join(id))
    }

    /// The path of a file in the folder. Whoever can reach a socket can use its login.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        let shared = self.0.parent().context("the sockets' folder has no parent")?;
        files::create_private_dir(shared)?;
        let found = fs::symlink_metadata(shared)?;
        if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() || found.mode() & 0o077 != 0
        {
            let failure =
                Failure::unavailable(format!("{} is not a folder of yours alone", shared.display()));
            bail!(failure.hint("remove it, and labctl will make it anew for its ssh sockets"));
        }
        files::create_private_dir(&self.0)?;
        Ok(self.0.join(name))
    }

    /// Closes every connection, also one that a killed command was still opening.
    pub async fn close_all(&self) -> Result<()> {
        let Ok(entries) = fs::read_dir(&self.0) else { return Ok(()) };
        let mut stems: Vec<PathBuf> =
            entries.flatten().map(|entry| entry.path().with_extension("")).collect();
        stems.sort();
        stems.dedup();
        for socket in stems {
            let _turn = take_turn(&socket.with_extension("lock"), "for an ssh connection to settle").await?;
            close(&socket).await?;
        }
        files::remove_dir(&self.0)
    }
}

/// Ends the master behind a socket, if there is one.
pub async fn close(socket: &Path) -> Result<()> {
    if !socket.exists() {
        return Ok(());
    }
    let mut exit = Command::new("ssh");
    exit.args(["-F", "/dev/null", "-O", "exit", "-S"]).arg(socket).arg("master");
    exit.stdin(Stdio::null()).kill_on_drop(true);
    // The master removes its socket as it ends.
    let _ = time::timeout(Duration::from_secs(5), async {
        if exit.output().await.is_ok_and(|output| output.status.success()) {
            while socket.exists() {
                time::sleep(POLL).await;
            }
        }
    })
    .await;
    match fs::remove_file(socket) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}

/// Locks a file. Every holder's work has a deadline of its own, which bounds this wait.
pub async fn take_turn(path: &Path, what: &str) -> Result<File> {
    let file = files::append_private(path)?;
    progress::waiting_for(what, async {
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(()),
                Err(TryLockError::WouldBlock) => time::sleep(POLL * 4).await,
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
