//! Commands on this computer that outlive labctl, one at a time.

use std::{
    fs::{self, File, TryLockError},
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{process::Command, time};

use crate::{
    base::{error::Failure, files},
    ui::{progress, terminal},
};

const POLL: Duration = Duration::from_millis(20);
const STOP_DEADLINE: Duration = Duration::from_secs(5);

/// Locks a file, which `holder` may have for `allowed`. A command from [`holding`] whose labctl was killed
/// has nobody to watch its deadline, so it is ended here once that has passed.
pub async fn take_turn(path: &Path, holder: &str, allowed: Duration) -> Result<File> {
    let file = files::append_private(path)?;
    let lock_within = async |time: Duration| {
        let started = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return file.set_len(0).map(|()| true).context("cannot empty a lock file"),
                Err(TryLockError::WouldBlock) if started.elapsed() >= time => return Ok(false),
                Err(TryLockError::WouldBlock) => time::sleep(POLL).await,
                Err(TryLockError::Error(error)) => bail!("cannot lock {}: {error}", path.display()),
            }
        }
    };
    if lock_within(Duration::ZERO).await? {
        return Ok(file);
    }
    let by_hand = format!("`lsof {}` names the process to end", path.display());
    let group = group_holding(path);
    let (left, way_out) = match group {
        Some(group) => {
            let age = file.metadata()?.modified()?.elapsed().unwrap_or_default();
            (allowed.saturating_sub(age), format!("`kill -- -{}` ends it now", group.as_raw_nonzero()))
        }
        None => (allowed, by_hand.clone()),
    };
    let what = format!("for {holder}, up to {}; {way_out}", in_words(left));
    if progress::waiting_for(&what, lock_within(left)).await? {
        return Ok(file);
    }
    for signal in [Signal::TERM, Signal::KILL] {
        let Some(group) = group.filter(|group| group_holding(path) == Some(*group)) else { break };
        let _ = kill_process_group(group, signal);
        if lock_within(STOP_DEADLINE).await? {
            terminal::warn(format!("ended {holder}, which had run for over {}", in_words(allowed)));
            return Ok(file);
        }
    }
    bail!(Failure::unavailable(format!("waited {} for {holder}", in_words(left))).hint(by_hand))
}

/// The command from [`holding`] that has a locked file. Whoever takes the lock empties the file, so an id in it
/// is the holder's. Where the kernel tells, the process must also have that very file as its input.
fn group_holding(path: &Path) -> Option<Pid> {
    let pid: i32 = fs::read_to_string(path).ok()?.strip_suffix('\n')?.parse().ok()?;
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    let is_proven = !Path::new("/proc/self/fd").exists()
        || identity(Path::new(&format!("/proc/{pid}/fd/0"))) == Some(identity(path)?);
    // Signalling group 1 would mean every process.
    (is_proven && pid > 1).then(|| Pid::from_raw(pid))?
}

fn in_words(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..=120 => format!("{seconds} s"),
        seconds => format!("{} minutes", seconds.div_ceil(60)),
    }
}

/// A command that outlives labctl and its Ctrl-C, and keeps `turn` until it ends.
/// A shell holds the lock, so that daemons which the command starts do not inherit it, and writes its id there.
pub fn holding(turn: &File, output: &Path) -> Result<Command> {
    let output = files::append_private(output)?;
    output.set_len(0)?;
    let mut command = Command::new("sh");
    command.args(["-c", r#"echo $$ >&0; ("$@" </dev/null); exit"#, "labctl"]).process_group(0);
    command.stdin(turn.try_clone()?).stdout(output.try_clone()?).stderr(output);
    Ok(command)
}

/// Ends a command from [`holding`], with all that it started. Until it is reaped, its id is still its own.
pub async fn end_group(mut child: tokio::process::Child) {
    if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        let _ = kill_process_group(group, Signal::TERM);
    }
    let _ = child.wait().await;
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    const SHORT: Duration = Duration::from_millis(200);

    #[tokio::test]
    async fn a_command_that_nobody_watches_is_ended_at_its_deadline() {
        let dir = tempfile::tempdir().unwrap();
        let lock = dir.path().join("lock");
        let turn = take_turn(&lock, "it", SHORT).await.unwrap();
        let mut orphan =
            holding(&turn, &dir.path().join("out")).unwrap().args(["sleep", "60"]).spawn().unwrap();
        drop(turn);
        while group_holding(&lock).is_none() {
            time::sleep(POLL).await;
        }
        take_turn(&lock, "it", SHORT).await.unwrap();
        assert_eq!(orphan.wait().await.unwrap().signal(), Some(15));
    }

    #[tokio::test]
    async fn a_process_that_the_file_only_names_is_spared() {
        let dir = tempfile::tempdir().unwrap();
        let lock = dir.path().join("lock");
        let _turn = take_turn(&lock, "it", SHORT).await.unwrap();
        let mut bystander =
            Command::new("sleep").arg("60").process_group(0).kill_on_drop(true).spawn().unwrap();
        fs::write(&lock, format!("{}\n", bystander.id().unwrap())).unwrap();
        let failure = Failure::of(&take_turn(&lock, "it", SHORT).await.unwrap_err());
        assert_eq!(failure.hints, [format!("`lsof {}` names the process to end", lock.display())]);
        assert!(bystander.try_wait().unwrap().is_none());
    }
}
