use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{Common, expect, own_teardown::TeardownFlags, reset, up_flags::refresh_topology};
use crate::{
    error::Failure,
    files,
    lab::{Lab, Stage},
    provider::{Provider, Site, shell::Shell},
    runner::{self, Runner},
    terminal,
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
        let is_live = folder.state()?.is_some_and(|state| state.stage != Stage::Down);
        if !is_live {
            let document = json!({"lab": name, "stage": Stage::Down, "notes": []});
            return common.print(document, |page| {
                page.paragraph(&format!("The lab `{name}` is not up. Nothing to do."))
            });
        }
        let mut lab = common.open_lab()?;
        refresh_topology(&mut lab.state.site, None);
        if common.dry_run {
            let own_plan = self.own.run_or_show(&lab, common).await?;
            return common.print_plan(&[own_plan, plan(&lab, self.forget, common).await?].concat());
        }
        if !self.forget {
            // The last chance to measure the table for `report`. It must not hold up or stop a teardown.
            let _ = tokio::time::timeout(LAST_LOOK, expect::record_table(&lab, common)).await;
        }
        self.own.run_or_show(&lab, common).await?;
        let notes = take_down(&mut lab, self.forget, common).await?;
        common.print(json!({"lab": name, "stage": Stage::Down, "notes": notes}), |page| {
            page.paragraph(&format!("The lab `{name}` is down."));
            notes.iter().for_each(|note| page.paragraph(note));
        })?;
        terminal::hint(format!("{} still reads its journal", lab.folder.command("log")));
        Ok(())
    }
}

async fn plan(lab: &Lab, forget: bool, common: &Common) -> Result<Vec<String>> {
    let mut plan = match lab.provider(common.offline)? {
        Provider::Local(plane) => plane.plan_teardown()?,
        _ if forget => Vec::new(),
        Provider::Ssh(hosts) if !lab.state.site.is_borrowed() => hosts.plan_teardown().await?,
        _ if lab.journal.history()?.owned.is_empty() => Vec::new(),
        _ => reset::deletions(&Runner::connect(lab, Default::default(), common.limits()).await?).await?,
    };
    plan.push("remove the lab's keys and kubeconfig, and keep its journal".to_owned());
    Ok(plan)
}

/// Returns what the user should know of what remains. After a failure the state stays, for another try.
pub async fn take_down(lab: &mut Lab, forget: bool, common: &Common) -> Result<Vec<String>> {
    let is_borrowed = lab.state.site.is_borrowed();
    let owned = match lab.journal.history() {
        Ok(history) => history.owned,
        // Only a borrowed cluster's cleanup depends on the journal.
        Err(error) if is_borrowed && !forget => return Err(error),
        Err(_) => Vec::new(),
    };
    let mut notes = runner::retained_notes(&owned, &lab.state.site);
    // Its jobs go first, since they could make more objects. Hosts that labctl built see to their own.
    if !matches!(lab.state.site, Site::Ssh(_)) || (is_borrowed && !forget) {
        Shell::of(&lab.provider(common.offline)?, lab.workspace(common.offline)).close().await?;
    }
    if is_borrowed && !forget && !owned.is_empty() {
        let count = Runner::connect(lab, Default::default(), common.limits()).await?.clean().await?;
        notes.insert(0, format!("The cluster stays. Objects of the exercise that were deleted: {count}."));
    }
    lab.state.stage = Stage::Stopping;
    // A full disk must not stop the one command that frees space.
    if let Err(error) = lab.save() {
        terminal::warn(format!("{error:#}"));
    }
    match lab.provider(common.offline)? {
        Provider::Local(plane) => plane.teardown().await?,
        Provider::Ssh(hosts) if forget || is_borrowed => hosts.disconnect().await?,
        Provider::Ssh(hosts) => {
            let for_good = format!(
                "if a host is gone for good, {} drops the lab",
                lab.folder.command("teardown --forget")
            );
            let guests_destroyed =
                hosts.teardown().await.map_err(|error| Failure::of(&error).hint(for_good))?;
            notes.retain(|_| !guests_destroyed);
        }
        Provider::Existing(_) => {}
    }
    files::remove_dir(&lab.workspace(common.offline).private_dir)?;
    lab.state.stage = Stage::Down;
    lab.save()?;
    Ok(notes)
}
