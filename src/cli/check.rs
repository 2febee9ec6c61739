use anyhow::Result;

use super::{Common, step};
use crate::{engine::Mode, lab::Lab};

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
        let lab = Lab::open(&common.options())?;
        let (exercise, engine) = lab.at_work().await?;
        engine.recorder.observe(Some(step::echo(&exercise, common)));
        engine.step(&exercise, exercise.step(self.step)?, Mode::Check).await?;
        step::conclude(&lab, &exercise, &engine.recorder.history(), &[self.step], common)
    }
}
