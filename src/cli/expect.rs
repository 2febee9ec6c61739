use anyhow::Result;

use super::{Common, trust};
use crate::{
    engine::Mode,
    lab::Lab,
    model::{exercise::Exercise, journal::Outcome},
};

/// Print the Expect table and the findings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl expect -o json")]
pub struct Args {}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let lab = common.open_lab()?;
        let (exercise, mut runner) = common.runner(&lab).await?;
        let mode = if common.dry_run || exercise.expect.actions.is_empty() { Mode::Check } else { Mode::Run };
        if mode == Mode::Run {
            trust::require(&exercise, &lab.state.site, common).await?;
        }
        let outcome = runner.expect(&exercise, mode).await?;
        print(&outcome, &exercise, common)?;
        common.enforce(&outcome.predictions)
    }
}

/// Puts the table in the journal for `report`, unless the one there is current.
pub async fn record_table(lab: &Lab, common: &Common) -> Result<()> {
    let history = lab.journal.history()?;
    if lab.require_ready().is_ok() && history.expect.is_none() && !history.steps.is_empty() {
        let (exercise, mut runner) = common.runner(lab).await?;
        runner.expect(&exercise, Mode::Check).await?;
    }
    Ok(())
}

pub fn print(outcome: &Outcome, exercise: &Exercise, common: &Common) -> Result<()> {
    common.print(outcome, |page| crate::report::expect::draw(page, outcome, exercise))
}
