//! Putting one node's files back, in words or in deeds.

use anyhow::Result;

use super::{
    NodeFiles,
    inspection::{API_SERVER_MANIFEST, Encryption, Inspection},
};
use crate::{
    api::{Cluster, Request},
    machine::{BRIEF, Machine},
    ui::progress::Line,
};

pub struct Restoration<'a> {
    files: NodeFiles<'a>,
    machine: &'a dyn Machine,
    found: Inspection,
    /// The API server's manifest stays, since the saved one could not read what is in etcd.
    pub spares_encryption: bool,
}

impl<'a> Restoration<'a> {
    /// `cluster` is None if the API server is down.
    pub async fn plan(
        files: NodeFiles<'a>,
        machine: &'a dyn Machine,
        mut found: Inspection,
        cluster: Option<&Cluster>,
    ) -> Self {
        let spares_encryption = match (found.encryption, cluster) {
            (Some(Encryption::Secrets), Some(cluster)) => may_have_secrets(cluster).await,
            (Some(Encryption::More), Some(_)) => true,
            (Some(_), None) => found.must_go_on_decrypting(),
            (None, _) => false,
        };
        found.altered.retain(|file| !spares_encryption || file != API_SERVER_MANIFEST);
        Self { files, machine, found, spares_encryption }
    }

    pub fn has_work(&self) -> bool {
        self.found.needs_restoring()
    }

    /// What [`Restoration::run`] does, a line each.
    pub fn lines(&self) -> Vec<String> {
        let (name, found) = (self.machine.name(), &self.found);
        let restores = found.altered.iter().map(|file| format!("restore {file}"));
        let removals = found.added.iter().map(|file| format!("take away {file}"));
        let keeping = found
            .is_edited()
            .then(|| format!("keep the edited files in {}/edited", super::folder(self.files.lab_id)));
        let deeds = restores.chain(removals).chain(keeping).chain([self.starts("start", "restart")]);
        deeds.map(|deed| format!("{name}: {deed}")).collect()
    }

    /// `moment` says when the copy was taken, such as "as `up` left it".
    pub async fn run(&self, moment: &str) -> Result<()> {
        let (found, line) = (&self.found, Line::new(self.machine.name()));
        let script = self.files.script("restoring the node's files", include_str!("restore.sh"), BRIEF);
        let script = script.set("SPARED", if self.spares_encryption { API_SERVER_MANIFEST } else { "" });
        let report = self.files.recorder.perform(self.machine, &script, &line).await?;
        found.altered.iter().for_each(|file| line.finish(format!("restored {file} {moment}")));
        found.added.iter().for_each(|file| line.finish(format!("took away {file}, which was added")));
        report
            .all("kept")
            .for_each(|folder| line.finish(format!("the edited files are kept there, in {folder}")));
        line.finish(self.starts("started", "restarted"));
        Ok(())
    }

    pub fn why_spared(&self) -> String {
        format!(
            "{API_SERVER_MANIFEST} on {} stays as it was edited: the saved one could not read what the server now \
             encrypts. To go back, decrypt the data and remove the flag",
            self.machine.name()
        )
    }

    fn starts(&self, start: &str, restart: &str) -> String {
        match &self.found.stopped[..] {
            [] => format!("{restart} the kubelet"),
            stopped => format!("{start} {}", stopped.join(" and ").replace("kubelet", "the kubelet")),
        }
    }
}

async fn may_have_secrets(cluster: &Cluster) -> bool {
    let listed = cluster.unrecorded().call(Request::get("/api/v1/secrets").query("limit", "1")).await;
    !listed.is_ok_and(|listed| listed["items"].as_array().is_some_and(Vec::is_empty))
}
