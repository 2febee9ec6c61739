//! One command at a time in a lab. The kernel drops the lock when its holder dies.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::Path,
    sync::OnceLock,
};

use anyhow::{Context, Result, bail};

use crate::base::{error::Failure, files, name::Name};

static COMMAND: OnceLock<String> = OnceLock::new();

pub struct Lock {
    _held: File,
}

impl Lock {
    /// Names this process's command for whoever finds a lab taken.
    pub fn sign_as(command: &str) {
        COMMAND.get_or_init(|| format!("`labctl {command}`"));
    }

    pub(super) fn take(path: &Path, lab: &Name) -> Result<Self> {
        if let Some(lock) = Self::try_take(path)? {
            return Ok(lock);
        }
        let holder = fs::read_to_string(path).ok().filter(|holder| !holder.is_empty());
        let holder = holder.unwrap_or_else(|| "another command".to_owned());
        let failure = Failure::unavailable(format!("the lab `{lab}` is in use by {holder}"));
        bail!(failure.hint("wait for it to end, or use another lab with `--lab NAME`"))
    }

    /// None when somebody else holds it.
    pub(super) fn try_take(path: &Path) -> Result<Option<Self>> {
        let mut file = files::append_private(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| format!("cannot lock {}", path.display()))?
            }
        }
        let command = COMMAND.get().map_or("labctl", String::as_str);
        let since = jiff::Timestamp::now();
        // The signature is a courtesy: a full disk must not keep `teardown` from freeing space.
        let _ = file
            .set_len(0)
            .and_then(|()| write!(file, "{command} (pid {}, since {since:.0})", std::process::id()));
        Ok(Some(Self { _held: file }))
    }
}
