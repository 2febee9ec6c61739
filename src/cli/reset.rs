use super::{Common, teardown_flags::TeardownFlags};
use crate::lab::{Lab, reset};
use anyhow::Result;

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
        let mut lab = Lab::open(&self.own.options(common))?;
        let (switch_to, own) = (self.exercise.as_deref(), self.own.choice(common));
        if common.dry_run {
            return common.print_plan(&reset::plan(&lab, switch_to, own).await?);
        }
        let done = reset::reset(&mut lab, switch_to, own, reset::Reach::Exercise).await?;
        common.print(&done, |page| {
            page.paragraph(&format!(
                "Objects deleted: {}. {} starts again at step 1.",
                done.deleted, done.exercise
            ));
            done.notes.iter().for_each(|note| page.paragraph(note));
        })
    }
}
