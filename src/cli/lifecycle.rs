//! Bringing a lab up and taking it down, for every command that does either.

use anyhow::Result;

use super::Common;
use crate::{
    base::files,
    engine::{self, Runner},
    lab::{Lab, Stage},
    model::{
        Phase, ShellPlace,
        exercise::Exercise,
        journal::{Entry, RunHeading},
    },
    provider::Disks,
    ui::terminal,
};

/// Takes a lab from wherever it stands to the end of `until`.
pub async fn bring_up(lab: &mut Lab, exercise: &Exercise, until: Phase, common: &Common) -> Result<()> {
    lab.save()?;
    let was_ready = lab.state.stage == Stage::Ready;
    let started = async {
        lab.provider(common.offline)?.plan_up(until).await?.apply().await?;
        if was_ready && lab.state.site.abilities().borrowed {
            common.runner(lab).await?;
        } else if !was_ready && until == Phase::Ready {
            admit(lab, exercise, common).await?;
            lab.journal.append(run_started(lab, exercise))?;
            lab.state.stage = Stage::Ready;
            lab.save()?;
        }
        anyhow::Ok(())
    };
    let started = started.await;
    if started.is_err() && !was_ready {
        // The first error is the one to report. If this fails too, `teardown` still has the state.
        let _ = abandon_if_harmless(lab, common).await;
    }
    started
}

/// Learns which cluster this is, and refuses one that does not suit the exercise.
pub async fn admit(lab: &mut Lab, exercise: &Exercise, common: &Common) -> Result<()> {
    let (server, uid) = Runner::connect(lab, Default::default(), common.limits()).await?.identity().await?;
    lab.journal.set_server(Some(server.clone()));
    (lab.state.server, lab.state.cluster_uid) = (Some(server), Some(uid));
    if lab.state.site.abilities().borrowed {
        let mut runner =
            Runner::connect(lab, exercise.values(&lab.state.variables)?, common.limits()).await?;
        runner.check_preconditions(exercise).await?;
        runner.check_names_are_free(exercise).await?;
    }
    Ok(())
}

pub fn run_started(lab: &Lab, exercise: &Exercise) -> Entry {
    Entry::RunStarted(RunHeading {
        exercise: exercise.name.clone(),
        title: exercise.title.clone(),
        topology: lab.state.site.label(),
        steps: exercise.steps.len(),
    })
}

/// A failed start that left nothing worth resuming must not stand in the way of a different `up`.
async fn abandon_if_harmless(lab: &mut Lab, common: &Common) -> Result<()> {
    if let Ok(provider) = lab.provider(common.offline)
        && !provider.abandon_if_harmless().await?
    {
        return Ok(());
    }
    files::remove_dir(&lab.workspace(common.offline).private_dir)?;
    lab.state.stage = Stage::Down;
    lab.save()
}

/// Returns what the user should know of what remains. After a failure the state stays, for another try.
pub async fn take_down(lab: &mut Lab, forget: bool, common: &Common) -> Result<Vec<String>> {
    let is_borrowed = lab.state.site.abilities().borrowed;
    let history = match lab.journal.history() {
        // Only a borrowed cluster's cleanup depends on the journal.
        Err(error) if is_borrowed && !forget => return Err(error),
        read => read.unwrap_or_default(),
    };
    let mut notes = engine::retained_notes(&history.owned, &lab.state.site);
    let mut runner = None;
    if is_borrowed && !forget && (!history.owned.is_empty() || history.was_cut_short()) {
        let connected = Runner::connect(lab, Default::default(), common.limits()).await?;
        runner.insert(connected).own_leftovers().await?;
    }
    // The shell's jobs go first, since they could make more objects. Hosts that labctl built see to their own.
    let has_own_shell =
        lab.state.site.abilities().shell == ShellPlace::ThisComputer || (is_borrowed && !forget);
    let closed = if has_own_shell { close_shell(lab, common).await } else { Ok(()) };
    if let Some(mut runner) = runner.take() {
        let count = runner.clean().await?;
        notes.insert(0, format!("The cluster stays. Objects of the exercise that were deleted: {count}."));
    }
    drop(runner);
    closed?;
    lab.state.stage = Stage::Stopping;
    // A full disk must not stop the one command that frees space.
    if let Err(error) = lab.save() {
        terminal::warn(format!("{error:#}"));
    }
    let disks = lab.provider(common.offline)?.plan_down(forget).await?.apply().await?;
    notes.retain(|_| disks == Disks::Kept);
    files::remove_dir(&lab.workspace(common.offline).private_dir)?;
    lab.state.stage = Stage::Down;
    lab.save()?;
    Ok(notes)
}

pub async fn close_shell(lab: &Lab, common: &Common) -> Result<()> {
    lab.provider(common.offline)?.shell_home().close().await
}
