//! The cluster's containers, as kind and the engine know them.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::{Kind, tools::ENGINE_VARIABLE};
use crate::{
    base::error::Failure,
    machine::{LONG, Script, Unattended, container::Engine},
    ui::progress::Line,
};

#[derive(Clone, Copy)]
pub enum Which {
    All,
    Running,
}

impl Kind {
    /// The ids of the containers that carry the cluster's name.
    pub(super) async fn containers(&self, engine: Engine, which: Which) -> Result<BTreeSet<String>> {
        let label = format!("label=io.x-k8s.kind.cluster={}", self.cluster_name);
        let mut arguments = vec!["ps", "--quiet", "--no-trunc", "--filter", &label];
        arguments.extend(matches!(which, Which::All).then_some("--all"));
        let listed = engine.ask(&arguments).await.map_err(|error| {
            Failure::of(&error)
                .hint(format!("the lab's nodes are on {engine}: start it, then run the same command again"))
        })?;
        Ok(listed.split_whitespace().map(str::to_owned).collect())
    }

    /// The recorded containers that do not run.
    pub(super) async fn stopped(&self) -> Result<Vec<String>> {
        let record = self.record.read()?;
        let Some(engine) = record.engine else { return Ok(Vec::new()) };
        let stopped = &record.containers - &self.containers(engine, Which::Running).await?;
        if !stopped.is_empty() && !stopped.is_subset(&self.containers(engine, Which::All).await?) {
            let failure =
                Failure::unavailable(format!("{engine} no longer has all the containers of the lab's nodes"));
            bail!(failure.hint(format!(
                "{} removes the rest, for a new start",
                self.workspace.lab.command("teardown")
            )));
        }
        Ok(stopped.into_iter().collect())
    }

    /// Runs a script that calls kind. It goes on if labctl is killed, and the next one waits for it.
    pub(super) async fn perform(&self, engine: Engine, script: Script, line: &Line) -> Result<()> {
        let here =
            Unattended { kind: "kind", files_dir: self.workspace.private_dir.clone(), working_dir: None };
        let script = script
            .watched()
            .set(ENGINE_VARIABLE, engine)
            .set("KIND", self.record.read().unwrap_or_default().kind.unwrap_or_default().display())
            .set("NAME", &self.cluster_name)
            .set("FOLDER", self.workspace.private_dir.display());
        self.recorder.perform(&here, &script.using(include_str!("kind.sh")), line).await.map(drop)
    }
}

pub fn script(name: &str, body: &str) -> Script {
    Script::as_user(name, body, LONG)
}
