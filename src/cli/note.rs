use anyhow::Result;
use serde_json::json;

use super::Common;
use crate::{
    base::error::Failure,
    lab::Lab,
    model::{
        exercise::Exercise,
        journal::{Entry, Note},
    },
    ui::{Page, Tone, terminal},
};

/// Add a note of your own to the run; `report` includes it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl note --step 3 'The field stayed empty.'")]
pub struct Args {
    /// The step that it is about [default: the last one done]
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// The note [default: asked for, with the exercise's Write down]
    text: Vec<String>,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let lab = Lab::open(&common.options())?;
        if let Some(number) = self.step {
            lab.exercise()?.0.step(number)?;
        }
        let text = match self.text.join(" ") {
            text if text.is_empty() => {
                let asked = lab.exercise().map(|(exercise, _)| exercise.write_down).unwrap_or_default();
                let mut page = Page::plain_for_terminal();
                page.wrapped(Tone::Plain, "Write down: ", &asked);
                (!asked.is_empty()).then(|| terminal::note(page.as_str().trim_end()));
                let none = || Failure::usage("no note was given").hint("type one, or give it as an argument");
                terminal::prompt("Your note: ").await?.filter(|text| !text.is_empty()).ok_or_else(none)?
            }
            text => text,
        };
        let note = keep(&lab, self.step, text)?;
        let place = note.step.map(|number| format!(" at step {number}")).unwrap_or_default();
        common.print(json!({"note": note}), |page| page.paragraph(&format!("Noted{place}.")))
    }
}

fn keep(lab: &Lab, step: Option<usize>, text: String) -> Result<Note> {
    let note = Note { step: step.or(lab.journal.history()?.done_steps().pop()), text };
    lab.journal.append(Entry::Note(note.clone())).map(|()| note)
}

/// Asks for what Write down wants, which has just been shown, unless the last step has a note.
pub async fn offer(lab: &Lab, exercise: &Exercise) -> Result<()> {
    let (history, count) = (lab.history()?, exercise.steps.len());
    let is_due =
        history.next_step(count).is_none() && history.notes.iter().all(|note| note.step != Some(count));
    if is_due
        && !exercise.write_down.is_empty()
        && let Some(text) =
            terminal::prompt("Your note (Enter skips it): ").await?.filter(|it| !it.is_empty())
    {
        keep(lab, Some(count), text)?;
    }
    Ok(())
}
