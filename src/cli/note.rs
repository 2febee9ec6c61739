use anyhow::Result;
use serde_json::json;

use super::Common;
use crate::{
    lab::Lab,
    model::journal::{Entry, Note},
};

/// Add a note of your own to the run; `report` includes it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl note --step 3 'The field stayed empty.'")]
pub struct Args {
    /// The step that it is about [default: the last one done]
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// The note
    #[arg(required = true)]
    text: Vec<String>,
}

impl Args {
    pub fn run(self, common: &Common) -> Result<()> {
        let lab = Lab::open(&common.options())?;
        if let Some(number) = self.step {
            lab.exercise()?.0.step(number)?;
        }
        let note =
            Note { step: self.step.or(lab.journal.history()?.done_steps().pop()), text: self.text.join(" ") };
        lab.journal.append(Entry::Note(note.clone()))?;
        let place = note.step.map(|number| format!(" at step {number}")).unwrap_or_default();
        common.print(json!({"note": note}), |page| page.paragraph(&format!("Noted{place}.")))
    }
}
