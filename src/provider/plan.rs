//! Changes that can be printed or made, so that a dry run cannot drift from a real one.

use anyhow::{Result, bail};
use futures::{FutureExt, TryFutureExt, future::LocalBoxFuture};

#[derive(Default)]
#[must_use = "a plan changes nothing until it is applied"]
pub struct Plan<'a> {
    changes: Vec<Change<'a>>,
}

struct Change<'a> {
    lines: Vec<String>,
    deed: LocalBoxFuture<'a, Result<Disks>>,
}

/// What became of the nodes' disks, and so of the folders that volumes left there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disks {
    Kept,
    Gone,
}

impl<'a> Plan<'a> {
    /// Adds a change: what it is called, and what makes it.
    pub(super) fn then(
        self,
        lines: impl IntoIterator<Item = String>,
        deed: impl Future<Output = Result<()>> + 'a,
    ) -> Self {
        self.then_destroying(lines, deed.map_ok(|()| Disks::Kept))
    }

    /// Adds a change that may take the nodes' disks with it.
    pub(super) fn then_destroying(
        mut self,
        lines: impl IntoIterator<Item = String>,
        deed: impl Future<Output = Result<Disks>> + 'a,
    ) -> Self {
        self.changes.push(Change { lines: lines.into_iter().collect(), deed: deed.boxed_local() });
        self
    }

    /// The same lines, for a plan whose connections are about to be closed.
    pub(super) fn words_only<'b>(self) -> Plan<'b> {
        Plan::default().then(self.lines(), async { bail!("a dry run changes nothing") })
    }

    pub fn lines(&self) -> Vec<String> {
        self.changes.iter().flat_map(|change| change.lines.clone()).collect()
    }

    /// Makes the changes in order, up to the first that fails.
    pub async fn apply(self) -> Result<Disks> {
        let mut disks = Disks::Kept;
        for change in self.changes {
            disks = disks.max(change.deed.await?);
        }
        Ok(disks)
    }
}
