use anyhow::{Result, bail};
use serde_json::json;

use super::{Common, show};
use crate::{base::error::Failure, ui::Tone};

/// Reveal the explanation for a step's question
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl explain 3")]
pub struct Args {
    /// The step, or `read-on` for the question after Expect
    #[arg(value_name = "N|read-on", value_parser = topic)]
    topic: Topic,
    /// An exercise other than the lab's
    #[arg(long, value_name = "NAME|PATH")]
    exercise: Option<String>,
}

#[derive(Clone)]
enum Topic {
    Step(usize),
    ReadOn,
}

fn topic(text: &str) -> Result<Topic, &'static str> {
    if text == "read-on" {
        Ok(Topic::ReadOn)
    } else {
        text.parse().map(Topic::Step).or(Err("give a step's number, or `read-on`"))
    }
}

impl Args {
    pub fn run(self, common: &Common) -> Result<()> {
        let (_, exercise, _) = show::chosen_exercise(self.exercise.as_deref(), common)?;
        let question = match self.topic {
            Topic::Step(number) => exercise.step(number)?.question.as_ref(),
            Topic::ReadOn => exercise.read_on.as_ref(),
        };
        let Some((question, explanation)) =
            question.and_then(|it| Some((&it.text, it.explanation.as_ref()?)))
        else {
            bail!(Failure::usage(format!("the author of {} gave no explanation for this", exercise.name)));
        };
        common.print(json!({"question": question, "explanation": explanation}), |page| {
            page.wrapped(Tone::Strong, "", question);
            page.gap();
            page.paragraph(explanation);
        })
    }
}
