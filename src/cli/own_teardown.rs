//! A Markdown exercise's own Teardown commands. They often say `delete --all`, so they run only on request.

use anyhow::Result;

use super::{Common, step, trust};
use crate::{lab::Lab, ui::terminal};

#[derive(clap::Args)]
pub struct TeardownFlags {
    /// First run the Teardown commands of a Markdown exercise
    #[arg(long)]
    run_teardown: bool,
}

impl TeardownFlags {
    /// Runs the commands if asked to, and otherwise shows them. A dry run gets them back as a plan.
    pub async fn run_or_show(&self, lab: &Lab, common: &Common) -> Result<Vec<String>> {
        let (exercise, values) = match common.exercise(&lab.state) {
            // A file that is gone or broken must not keep a lab from ending.
            Err(_) if !self.run_teardown => return Ok(Vec::new()),
            loaded => loaded?,
        };
        let commands: Vec<String> =
            exercise.teardown().iter().map(|action| action.command(&values)).collect();
        if commands.is_empty() {
            return Ok(commands);
        }
        if !self.run_teardown {
            let commands = textwrap::indent(&commands.join("\n"), "  ");
            terminal::note(format!(
                "The exercise's Teardown commands run only with `--run-teardown`:\n{commands}"
            ));
        } else if common.dry_run {
            return Ok(commands);
        } else {
            trust::require(&exercise, &lab.state.site, common).await?;
            let (_, mut runner) = common.runner(lab).await?;
            runner.observe(step::echo(&exercise, common));
            runner.run_teardown(&exercise).await?;
        }
        Ok(Vec::new())
    }
}
