use anyhow::Result;

use super::{Common, step};
use crate::engine::Mode;

/// Judge a step that you did with your own kubectl, and record it as done; applies nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl check 3")]
pub struct Args {
    /// The step
    #[arg(value_name = "N")]
    step: usize,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let lab = common.open_lab()?;
        let (exercise, mut runner) = common.runner(&lab).await?;
        runner.observe(step::echo(&exercise, common));
        runner.step(&exercise, exercise.step(self.step)?, Mode::Check).await?;
        step::conclude(&lab, &exercise, &runner.history, &[self.step], common)
    }
}
