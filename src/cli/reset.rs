use anyhow::Result;
use serde_json::json;

use super::{Common, lifecycle, own_teardown::TeardownFlags};
use crate::engine::{self, Runner};

/// Delete what the exercise made and start over, on the same cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl reset --exercise binding-modes")]
pub struct Args {
    /// Switch to this exercise
    #[arg(long, value_name = "NAME|PATH")]
    exercise: Option<String>,
    #[command(flatten)]
    own: TeardownFlags,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let mut lab = common.open_lab()?;
        lab.require_ready()?;
        let mut state = lab.state.clone();
        if let Some(other) = self
            .exercise
            .as_deref()
            .map(crate::load::reference)
            .transpose()?
            .filter(|it| *it != state.exercise)
        {
            state.exercise = other;
            state.variables.clear();
        }
        state.variables = common.variables(&state.variables);
        let (exercise, values) = common.exercise(&state)?;

        let own_plan = self.own.run_or_show(&lab, common).await?;
        let mut runner = Runner::connect(&lab, values, common.limits()).await?;
        if state.site.abilities().borrowed && state.exercise != lab.state.exercise {
            runner.check_names_are_free(&exercise).await?;
        }
        if common.dry_run {
            let start = format!("start {} from step 1", exercise.name);
            return common.print_plan(&[own_plan, deletions(&runner).await?, vec![start]].concat());
        }
        runner.own_leftovers().await?;
        let mut notes = engine::retained_notes(&runner.history.owned, &state.site);
        notes.retain(|_| state.site.abilities().kubelet);
        let closed = lifecycle::close_shell(&lab, common).await;
        let deleted = runner.clean().await?;
        closed?;
        runner.record(lifecycle::run_started(&lab, &exercise))?;
        drop(runner);
        lab.state = state;
        lab.save()?;
        common.print(json!({"exercise": exercise.name, "deleted": deleted, "notes": notes}), |page| {
            page.paragraph(&format!("Objects deleted: {deleted}. {} starts again at step 1.", exercise.name));
            notes.iter().for_each(|note| page.paragraph(note));
        })
    }
}

/// The plan of a cleanup.
pub async fn deletions(runner: &Runner<'_>) -> Result<Vec<String>> {
    Ok(runner.own_objects().await?.iter().map(|(address, _)| format!("delete {address}")).collect())
}
