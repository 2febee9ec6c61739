//! Keeping the controller manager from deleting the user's files.
//!
//! It reclaims a hostPath volume of policy `Delete` by removing the path on its own machine, and no flag turns
//! that off. In a stock cluster that machine is a container. Here it is the user's computer.

use anyhow::Result;

/// Runs `spawn` so that the processes it starts can remove no file or folder, if the kernel has Landlock.
#[cfg(target_os = "linux")]
pub fn without_removal<T: Send>(spawn: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    use landlock::{AccessFs, Ruleset, RulesetAttr};
    let runtime = tokio::runtime::Handle::current();
    // The restriction is for good, and binds the calling thread with its children.
    let restricted = || {
        let _entered = runtime.enter();
        let removal = AccessFs::RemoveFile | AccessFs::RemoveDir;
        Ruleset::default().handle_access(removal)?.create()?.restrict_self()?;
        spawn()
    };
    let joined = std::thread::scope(|scope| scope.spawn(restricted).join());
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(not(target_os = "linux"))]
pub fn without_removal<T>(spawn: impl FnOnce() -> Result<T>) -> Result<T> {
    spawn()
}
