//! Naming a full disk, which a server that cannot write its log cannot do for itself.

use std::path::Path;

use crate::base::error::Failure;

/// More than a release's largest program, and more than the two logs of 64 MB that etcd sets aside.
const ROOM_MEGABYTES: u64 = 200;

/// Adds a hint if there is little room in `dir`, which `variable` can move.
pub fn blame_if_full(error: anyhow::Error, dir: &Path, variable: &str) -> anyhow::Error {
    let disk = dir.ancestors().find_map(|dir| rustix::fs::statvfs(dir).ok());
    match disk.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) / 1_000_000) {
        Some(free) if free < ROOM_MEGABYTES => {
            let mut failure = Failure::of(&error);
            let hint = format!("the disk has only {free} MB free: make room, or point {variable} at another");
            failure.hints.insert(0, hint);
            failure.into()
        }
        _ => error,
    }
}
