use anyhow::{Result, bail};
use serde_json::json;

use super::{Common, step};
use crate::{
    base::error::Failure,
    lab::{Lab, consent},
    model::exercise::blocks,
    report::tally::Tally,
};

/// Run the commands under the exercise's Observe
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl observe")]
pub struct Args {}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let lab = Lab::open(&common.options())?;
        let (exercise, values) = lab.exercise()?;
        let observe = &exercise.observe;
        if observe.actions.is_empty() && observe.about.is_empty() {
            let failure = Failure::usage(format!("{} has no Observe section", exercise.name));
            bail!(failure.hint(format!("{} shows where things stand", lab.folder.command("expect"))));
        }
        if common.dry_run {
            return common
                .print_plan(&blocks(&observe.actions).map(|it| it.block(&values)).collect::<Vec<_>>());
        }
        consent::require_for_all(&exercise, lab.abilities(), common.trust).await?;
        let (_, engine) = lab.at_work().await?;
        if !common.wants_json() && !observe.about.is_empty() {
            common.print((), |page| page.paragraph(&observe.about))?;
        }
        engine.recorder.observe(Some(step::echo(&exercise, common)));
        engine.observe(&exercise).await?;
        let commands = engine.recorder.history().observed.clone();
        let failed: Vec<_> = commands.iter().filter_map(|record| record.failure.clone()).collect();
        common.print(
            json!({"about": observe.about, "commands": commands, "failed_commands": failed}),
            |_| {},
        )?;
        common.enforce(
            Tally { predictions: &[], failed_commands: &failed }
                .unexpected()
                .map(ToString::to_string)
                .collect(),
        )
    }
}
