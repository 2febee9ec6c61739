use anyhow::Result;

use super::Common;
use crate::{exercise::Exercise, lab::journal::Outcome, render};

/// Print the Expect table and the findings; changes nothing in the cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl expect -o json")]
pub struct Args {}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let lab = common.open_lab()?;
        let (exercise, mut runner) = common.runner(&lab).await?;
        let outcome = runner.expect(&exercise).await?;
        print(&outcome, &exercise, common)?;
        common.enforce(&outcome.predictions)
    }
}

pub fn print(outcome: &Outcome, exercise: &Exercise, common: &Common) -> Result<()> {
    common.print(outcome, |page| render::expect::draw(page, outcome, exercise))
}
