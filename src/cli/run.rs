use anyhow::Result;

use super::{Common, expect, report::ReportFlags, step, up_flags::UpFlags};
use crate::{
    base::error::Failure,
    lab::{Options, Stage, confinement_works, down, run},
    report::{export::Report, tally::Tally},
    ui::terminal,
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
    /// Keep commands on this computer from your files and processes, with bubblewrap
    #[arg(long)]
    confine: bool,
    #[command(flatten)]
    report: ReportFlags,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let (order, options) =
            (self.flags.order(common).await?, Options { confined: self.confine, ..common.options() });
        if common.dry_run {
            return common.print_plan(&run::plan(&order, self.keep, &options).await?);
        }
        self.report.check()?;
        if self.confine {
            confinement_works()?;
        }
        let (mut lab, exercise) = run::claim_lab("run", &order, self.keep, &options).await?;
        let outcome = run::run_through(&mut lab, &exercise, step::echo(&exercise, common)).await;
        let error = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let reported = self.report.write(|format| Report { error, ..lab.report()? }.render(format));
        let shown = outcome.and_then(|outcome| {
            if !common.wants_json() {
                terminal::print_text("\n")?;
            }
            expect::print(&outcome, &exercise, common).map(|()| outcome)
        });
        if shown.is_err()
            && let Ok(report) = lab.report()
        {
            report.tally().failures().iter().for_each(|line| terminal::note(format!("{line} in all.")));
        }
        let ended = match (self.keep, lab.state.stage) {
            (_, Stage::Down) => Ok(()),
            (true, _) => {
                terminal::hint(format!("the lab stays up until {}", lab.folder.command("teardown")));
                Ok(())
            }
            (false, _) => down::take_down(&mut lab, false).await.map(|notes| {
                notes.iter().for_each(|note| terminal::paragraph(note));
                terminal::hint(format!("the lab is down; {} shows each exchange", lab.folder.command("log")));
            }),
        };
        if let (Err(_), Err(second)) = (&shown, &ended) {
            terminal::report(&Failure::of(second));
        }
        let outcome = shown?;
        ended.and(reported)?;
        common.enforce(Tally::of(&outcome).faults())
    }
}
