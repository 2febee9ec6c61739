use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{Common, expect, lifecycle, own_teardown::TeardownFlags, reset};
use crate::{
    engine::Runner,
    lab::{Lab, Stage, State},
    ui::terminal,
};

const LAST_LOOK: Duration = Duration::from_secs(3);

/// Undo `up`; the journal stays readable
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl teardown")]
pub struct Args {
    /// Drop the lab and leave its hosts or borrowed cluster as they are, for when they are gone for good
    #[arg(long)]
    forget: bool,
    #[command(flatten)]
    own: TeardownFlags,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let folder = common.folder()?;
        let name = folder.name.clone();
        let is_live = State::of(&folder)?.is_some_and(|state| state.stage != Stage::Down);
        if !is_live {
            let document = json!({"lab": name, "stage": Stage::Down, "notes": []});
            return common.print(document, |page| {
                page.paragraph(&format!("The lab `{name}` is not up. Nothing to do."))
            });
        }
        let mut lab = common.open_lab()?;
        lab.state.site.refresh_topology();
        if common.dry_run {
            let own_plan = self.own.run_or_show(&lab, common).await?;
            return common.print_plan(&[own_plan, plan(&lab, self.forget, common).await?].concat());
        }
        if !self.forget {
            // The last chance to measure the table for `report`. It must not hold up or stop a teardown.
            let _ = tokio::time::timeout(LAST_LOOK, expect::record_table(&lab, common)).await;
        }
        self.own.run_or_show(&lab, common).await?;
        let notes = lifecycle::take_down(&mut lab, self.forget, common).await?;
        common.print(json!({"lab": name, "stage": Stage::Down, "notes": notes}), |page| {
            page.paragraph(&format!("The lab `{name}` is down."));
            notes.iter().for_each(|note| page.paragraph(note));
        })?;
        terminal::hint(format!("{} still reads its journal", lab.folder.command("log")));
        Ok(())
    }
}

async fn plan(lab: &Lab, forget: bool, common: &Common) -> Result<Vec<String>> {
    let mut plan = Vec::new();
    if lab.state.site.abilities().borrowed && !forget && !lab.journal.history()?.owned.is_empty() {
        plan = reset::deletions(&Runner::connect(lab, Default::default(), common.limits()).await?).await?;
    }
    plan.extend(lab.provider(common.offline)?.plan_down(forget).await?.lines());
    plan.push("remove the lab's keys and kubeconfig, and keep its journal".to_owned());
    Ok(plan)
}
