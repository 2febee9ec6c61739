//! An exercise from start to end in a lab of its own, for `run` and `matrix`.

use anyhow::Result;

use super::{Common, lifecycle, trust, up_flags::UpFlags};
use crate::{
    engine::{Mode, Observer},
    lab::{Lab, Stage, State},
    model::{Phase, exercise::Exercise, journal::Outcome},
    store::{Folder, Lock},
    ui::terminal,
};

/// The lab that `--lab` names, or else the first of `stem`, `stem-2`, … that nobody uses or keeps.
/// An interrupted run leaves its lab there, so the same command finds it and goes on.
pub async fn claim_lab(stem: &str, flags: &UpFlags, keep: bool, common: &Common) -> Result<(Lab, Exercise)> {
    let fresh = State { disposable: !keep && common.lab.is_none(), ..flags.new_state(common)? };
    let (folder, lock) = match &common.lab {
        Some(name) => Folder::named(name).and_then(|folder| Ok((folder.clone(), folder.lock()?)))?,
        None => free_folder(stem)?,
    };
    let Some(left) = State::of(&folder)?.filter(|state| state.stage != Stage::Down) else {
        let exercise = trusted_exercise(&fresh, common).await?;
        return Ok((Lab::create(folder, fresh, lock)?, exercise));
    };
    if common.lab.is_some() && left.stage != Stage::Stopping {
        let state = flags.resumed_state(left, &folder, common)?;
        let exercise = trusted_exercise(&state, common).await?;
        return Ok((Lab::resume(folder, state, lock)?, exercise));
    }
    let exercise = trusted_exercise(&fresh, common).await?;
    let is_same_job = left.stage != Stage::Stopping
        && (&left.site, &left.exercise, &left.variables) == (&fresh.site, &fresh.exercise, &fresh.variables);
    let mut lab = Lab::resume(folder, State { disposable: fresh.disposable, ..left }, lock)?;
    if !is_same_job {
        terminal::note(format!("Tearing down the lab `{}`, which an interrupted run left", lab.folder.name));
        lifecycle::take_down(&mut lab, false, common).await?;
        lab = lab.replace(fresh)?;
    }
    Ok((lab, exercise))
}

pub async fn trusted_exercise(state: &State, common: &Common) -> Result<Exercise> {
    let (exercise, _) = common.exercise(state)?;
    trust::require(&exercise, &state.site, common).await?;
    Ok(exercise)
}

fn free_folder(stem: &str) -> Result<(Folder, Lock)> {
    let mut name = stem.to_owned();
    for number in 2.. {
        let folder = Folder::named(&name.parse().map_err(anyhow::Error::msg)?)?;
        if let Some(lock) = folder.try_lock()?
            && State::of(&folder)?.is_none_or(|state| state.stage == Stage::Down || state.disposable)
        {
            return Ok((folder, lock));
        }
        name = format!("{stem}-{number}");
    }
    anyhow::bail!("every lab name is taken")
}

/// `up`, the steps that have not run, and `expect`.
pub async fn run_through(
    lab: &mut Lab,
    exercise: &Exercise,
    observer: Observer<'static>,
    common: &Common,
) -> Result<Outcome> {
    lifecycle::bring_up(lab, exercise, Phase::Ready, common).await?;
    let (_, mut runner) = common.runner(lab).await?;
    runner.observe(observer);
    while let Some(number) = runner.history.next_step(exercise.steps.len()) {
        runner.step(exercise, exercise.step(number)?, Mode::Run).await?;
    }
    runner.expect(exercise, Mode::Run).await
}
