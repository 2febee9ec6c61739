//! The files that a node's servers run from: a copy on the node itself, and the way back to it.

mod inspection;
mod restart;
mod restoration;

use std::time::Duration;

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};

pub use self::{
    inspection::{Inspection, SavedCopy},
    restart::await_controllers,
    restoration::Restoration,
};
use crate::{
    machine::{BRIEF, Machine, Recorder, Report, Script},
    ui::progress::Line,
};

/// Where a lab keeps its copies on a node. An adopted cluster may carry another lab's mark, so this is apart from that.
pub fn folder(lab_id: &str) -> String {
    format!("/var/lib/labctl-{lab_id}")
}

#[derive(Clone, Copy)]
pub struct NodeFiles<'a> {
    pub lab_id: &'a str,
    pub recorder: &'a Recorder,
}

impl NodeFiles<'_> {
    /// It only looks, and often, so it stays out of the journal.
    pub async fn inspect(self, machine: &dyn Machine) -> Result<Inspection> {
        let script = self.script("comparing the node's files", include_str!("inspect.sh"), BRIEF);
        let report =
            Recorder::storing_nothing().perform(machine, &script, &Line::new(machine.name())).await?;
        Inspection::read(&report).with_context(|| format!("cannot make sense of {}", machine.name()))
    }

    /// Takes a copy, if the node's servers are at work. The caller has seen the API server answer.
    /// An earlier copy stays unless `renew` is set. True if there is one afterwards.
    pub async fn save(self, machine: &dyn Machine, renew: bool) -> Result<bool> {
        let script = self.script("saving the node's files", include_str!("save.sh"), BRIEF);
        let report = self.perform(machine, &script.set("RENEW", renew)).await?;
        Ok(report.required::<SavedCopy>("copy")? == SavedCopy::Usable)
    }

    /// For a node whose address changes at a restart: makes the copy say the present one.
    pub async fn follow_address(self, machine: &dyn Machine) -> Result<()> {
        let script = self.script("following the node's address", include_str!("follow.sh"), BRIEF);
        Recorder::storing_nothing().perform(machine, &script, &Line::new(machine.name())).await.map(drop)
    }

    /// The edited files that were kept on the node, as a `.tar.gz` with no private key.
    pub async fn fetch_edited(self, machine: &dyn Machine) -> Result<Option<Vec<u8>>> {
        let script = self.script("fetching the edited files", include_str!("edited.sh"), BRIEF);
        let archive = self.perform(machine, &script.confidential()).await?.text("archive");
        let decoded = archive.map(|archive| BASE64_STANDARD.decode(archive)).transpose();
        decoded.with_context(|| format!("the edited files on {} are too large to fetch", machine.name()))
    }

    pub async fn discard(self, machine: &dyn Machine) -> Result<()> {
        let script = self.script("removing the saved files", r#"rm -rf "$COPIES""#, BRIEF);
        self.perform(machine, &script).await.map(drop)
    }

    fn script(self, name: &str, body: &str, deadline: Duration) -> Script {
        Script::as_root(name, &[body], deadline)
            .using(concat!(include_str!("../common.sh"), include_str!("files.sh")))
            .set("LAB_ID", self.lab_id)
            .set("LAB_CA", "")
            .set("COPIES", folder(self.lab_id))
    }

    async fn perform(self, machine: &dyn Machine, script: &Script) -> Result<Report> {
        self.recorder.perform(machine, script, &Line::new(machine.name())).await
    }
}
