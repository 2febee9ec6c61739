use super::{Common, teardown_flags::TeardownFlags};
use crate::{
    lab::{Lab, Stage, State, down},
    ui::terminal,
};
use anyhow::Result;
use serde_json::json;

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
        let options = common.options();
        let folder = options.folder()?;
        let name = &folder.name;
        if State::of(&folder)?.is_none_or(|state| state.stage == Stage::Down) {
            let document = json!({"lab": name, "stage": Stage::Down, "notes": []});
            return common.print(document, |page| {
                page.paragraph(&format!("The lab `{name}` is not up. Nothing to do."))
            });
        }
        let (mut lab, own) = (Lab::open(&options)?, self.own.choice(common));
        if common.dry_run {
            return common.print_plan(&down::plan(&mut lab, self.forget, own).await?);
        }
        let notes = down::teardown(&mut lab, self.forget, own).await?;
        common.print(json!({"lab": name, "stage": Stage::Down, "notes": notes}), |page| {
            page.paragraph(&format!("The lab `{name}` is down."));
            notes.iter().for_each(|note| page.paragraph(note));
        })?;
        terminal::hint(format!("{} still reads its journal", folder.command("log")));
        Ok(())
    }
}
