use anyhow::Result;

use super::{
    Common, expect, lifecycle,
    report::{self, ReportFlags},
    step, up,
    up_flags::UpFlags,
    whole_run,
};
use crate::{base::error::Failure, lab::Stage, model::Phase, report::export::Report, ui::terminal};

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
        let (mut lab, exercise) = whole_run::claim_lab("run", &self.flags, self.keep, common).await?;
        let outcome =
            whole_run::run_through(&mut lab, &exercise, step::echo(&exercise, common), common).await;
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
            (false, _) => lifecycle::take_down(&mut lab, false, common).await.map(|notes| {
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
