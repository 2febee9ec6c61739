//! The plan of `teardown`: remove the lab's containers, and no others.

use anyhow::{Result, ensure};

use super::{
    Kind,
    containers::{Which, script},
    record::Record,
    tools,
};
use crate::{
    base::{error::Failure, files},
    machine::container::Engine,
    provider::{Disks, Plan},
    ui::{progress::Line, terminal},
};

pub(super) fn plan(kind: &Kind, forget: bool) -> Plan<'_> {
    let name = &kind.cluster_name;
    let words = (!forget).then(|| format!("delete the kind cluster {name}, with its containers"));
    Plan::default().then_destroying(words, async move {
        kind.dialer.hang_up().await?;
        if forget {
            terminal::warn(format!("the nodes stay; `kind delete cluster --name {name}` removes them"));
            return Ok(Disks::Kept);
        }
        let removed = async {
            match kind.record.read() {
                Ok(Record { engine: Some(engine), .. }) => remove(kind, engine).await,
                Ok(_) if !kind.workspace.kubeconfig().exists() => Ok(()),
                // The cluster's name is the lab's id, so it can be found without a record.
                _ => remove(kind, tools::find_engine().await?).await,
            }
        };
        let forget = kind.workspace.lab.command("teardown --forget");
        let way_out = format!("if the engine is gone for good, {forget} drops the lab");
        Ok(removed.await.map(|()| Disks::Gone).map_err(|error| Failure::of(&error).hint(way_out))?)
    })
}

async fn remove(kind: &Kind, engine: Engine) -> Result<()> {
    let recorded = kind.record.read().unwrap_or_default().containers;
    let named = kind.containers(engine, Which::All).await?;
    let strangers = if recorded.is_empty() { Default::default() } else { &named - &recorded };
    let mut only = Vec::new();
    if !strangers.is_empty() {
        terminal::warn(format!("containers of {} that this lab did not make stay", kind.cluster_name));
        only.extend(&named & &recorded);
        if only.is_empty() {
            return Ok(());
        }
    }
    let line = Line::new("kind");
    line.say("deleting the nodes");
    files::create_private_dir(&kind.workspace.private_dir)?;
    let delete = script("kind delete cluster", include_str!("delete.sh")).set("ONLY", only.join(" "));
    kind.perform(engine, delete, &line).await?;
    let left = &kind.containers(engine, Which::All).await? - &strangers;
    ensure!(left.is_empty(), "{engine} still has {} containers of {}", left.len(), kind.cluster_name);
    Ok(())
}
