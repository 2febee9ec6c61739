use anyhow::Result;

use super::{
    Common, expect,
    report::{self, ReportFlags},
    step, teardown, trust, up,
    up_flags::UpFlags,
};
use crate::{
    error::Failure,
    exercise::Exercise,
    lab::{Folder, Lab, Lock, Stage, State, journal::Outcome},
    provider::ssh::Phase,
    render::report::Report,
    runner::{Mode, Observer},
    terminal,
};

/// Bring a lab up, run every step, print the Expect table, and tear the lab down
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl run --kubernetes 1.25")]
pub struct Args {
    #[command(flatten)]
    flags: UpFlags,
    /// Leave the lab up afterwards
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    report: ReportFlags,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        if common.dry_run {
            return self.print_plan(common).await;
        }
        self.report.check()?;
        let (mut lab, exercise) = claim_lab("run", &self.flags, self.keep, common).await?;
        let outcome = run_through(&mut lab, &exercise, step::echo(&exercise, common), common).await;
        let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let reported = self.report.write(|format| Report { error, ..report::of(&lab)? }.render(format));
        let shown = outcome.and_then(|outcome| {
            if !common.wants_json() {
                terminal::print_text("\n")?;
            }
            expect::print(&outcome, &exercise, common).map(|()| outcome)
        });
        let ended = match (self.keep, lab.state.stage) {
            (_, Stage::Down) => Ok(()),
            (true, _) => {
                terminal::hint(format!("the lab stays up until {}", lab.folder.command("teardown")));
                Ok(())
            }
            (false, _) => teardown::take_down(&mut lab, false, common).await.map(|notes| {
                notes.iter().for_each(terminal::note);
                terminal::hint(format!("the lab is down; {} shows each exchange", lab.folder.command("log")));
            }),
        };
        if let (Err(_), Err(second)) = (&shown, &ended) {
            terminal::report(&Failure::of(second));
        }
        let outcome = shown?;
        ended.and(reported)?;
        common.enforce(&outcome.predictions)
    }

    async fn print_plan(&self, common: &Common) -> Result<()> {
        let state = self.flags.new_state(common)?;
        let (exercise, _) = common.exercise(&state)?;
        let mut plan = up::plan(&common.folder()?, state, &exercise, Phase::Ready, common).await?;
        plan.extend(exercise.steps.iter().map(|step| format!("step {}: {}", step.number, step.title)));
        plan.push("print the Expect table".to_owned());
        plan.extend((!self.keep).then(|| "tear the lab down".to_owned()));
        common.print_plan(&plan)
    }
}

/// The lab that `--lab` names, or else the first of `stem`, `stem-2`, … that nobody uses or keeps.
/// An interrupted run leaves its lab there, so the same command finds it and goes on.
pub async fn claim_lab(stem: &str, flags: &UpFlags, keep: bool, common: &Common) -> Result<(Lab, Exercise)> {
    let fresh = State { disposable: !keep && common.lab.is_none(), ..flags.new_state(common)? };
    let (folder, lock) = match &common.lab {
        Some(name) => Folder::named(name).and_then(|folder| Ok((folder.clone(), folder.lock()?)))?,
        None => free_folder(stem)?,
    };
    let Some(left) = folder.state()?.filter(|state| state.stage != Stage::Down) else {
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
        teardown::take_down(&mut lab, false, common).await?;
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
            && folder.state()?.is_none_or(|state| state.stage == Stage::Down || state.disposable)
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
    up::bring_up(lab, exercise, Phase::Ready, common).await?;
    let (_, mut runner) = common.runner(lab).await?;
    runner.observe(observer);
    while let Some(number) = runner.history.next_step(exercise.steps.len()) {
        runner.step(exercise, exercise.step(number)?, Mode::Run).await?;
    }
    runner.expect(exercise, Mode::Run).await
}
