//! Taking a lab down.

use super::{Lab, OwnTeardown, Stage, reset, storage};
use crate::{base::files, model::ShellPlace, provider::Disks, ui::terminal};
use anyhow::Result;
use std::time::Duration;

const LAST_LOOK: Duration = Duration::from_secs(3);

/// Ends a lab on the user's word. Returns what they should know of what remains.
pub async fn teardown(lab: &mut Lab, forget: bool, own: OwnTeardown) -> Result<Vec<String>> {
    lab.state.site.refresh_topology();
    if !forget {
        // The last chance to measure the table for `report`. It must not hold up or stop a teardown.
        let _ = tokio::time::timeout(LAST_LOOK, lab.record_table()).await;
    }
    own.carry_out(lab).await?;
    take_down(lab, forget).await
}

pub async fn plan(lab: &mut Lab, forget: bool, own: OwnTeardown) -> Result<Vec<String>> {
    lab.state.site.refresh_topology();
    let mut plan = own.plan(lab)?;
    if lab.abilities().borrowed && !forget && !lab.journal.history()?.owned.is_empty() {
        plan.extend(reset::deletions(&lab.engine(Default::default()).await?).await?);
    }
    plan.extend(lab.provider()?.plan_down(forget).await?.lines());
    plan.push("remove the lab's keys and kubeconfig, and keep its journal".to_owned());
    Ok(plan)
}

/// After a failure the state stays, for another try.
pub async fn take_down(lab: &mut Lab, forget: bool) -> Result<Vec<String>> {
    let abilities = lab.abilities();
    let must_clean = abilities.borrowed && !forget;
    let history = match lab.journal.history() {
        // Only a borrowed cluster's cleanup depends on the journal.
        Err(error) if must_clean => return Err(error),
        read => read.unwrap_or_default(),
    };
    let mut notes = storage::retained_notes(&history.owned, abilities);
    if must_clean && (!history.owned.is_empty() || history.was_cut_short()) {
        let count = reset::clean(lab, &lab.engine(Default::default()).await?).await?;
        notes.insert(0, format!("The cluster stays. Objects of the exercise that were deleted: {count}."));
    } else if must_clean || abilities.shell == ShellPlace::ThisComputer {
        // Nodes that labctl built see to their own shell.
        lab.provider()?.shell_home().close().await?;
    }
    lab.state.stage = Stage::Stopping;
    // A full disk must not stop the one command that frees space.
    if let Err(error) = lab.save() {
        terminal::warn(format!("{error:#}"));
    }
    let disks = lab.provider()?.plan_down(forget).await?.apply().await?;
    notes.retain(|_| disks == Disks::Kept);
    files::remove_dir(&lab.folder.private_dir())?;
    lab.state.stage = Stage::Down;
    lab.save()?;
    Ok(notes)
}
