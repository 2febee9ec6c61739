//! The folder of a lab's control sockets. It is short, since a socket's path must fit 104 bytes.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use tokio::{process::Command, time};

use crate::{
    base::{error::Failure, files},
    machine::process::take_turn,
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
            let _turn = take_turn(
                &socket.with_extension("lock"),
                "an ssh connection that is being opened",
                super::TURN_DEADLINE,
            )
            .await?;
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
