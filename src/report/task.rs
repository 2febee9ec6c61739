//! A step as a task: what to do and the commands to paste, with no answers.

use serde::Serialize;

use crate::{
    model::{
        Abilities,
        exercise::{Action, Exercise, Step, Values, blocks},
    },
    ui::{Page, Tone},
};

#[derive(Serialize)]
pub struct Task {
    number: usize,
    of: usize,
    title: String,
    about: String,
    commands: Vec<String>,
    question: Option<String>,
}

impl Task {
    pub fn new(exercise: &Exercise, step: &Step, values: &Values, abilities: Option<Abilities>) -> Self {
        let command = |action: &Action| {
            let command = action.block_to_paste(values);
            match action.all_needs().find_map(|need| abilities?.lacks(need)) {
                // Pasted, it would hang, or run on the learner's own computer.
                Some(reason) => format!("# Skip this: {reason}.\n{}", textwrap::indent(&command, "#   ")),
                None => command,
            }
        };
        Self {
            number: step.number,
            of: exercise.steps.len(),
            title: step.title.clone(),
            about: step.about.clone(),
            commands: blocks(&step.actions).map(command).collect(),
            question: step.question.as_ref().map(|question| question.text.clone()),
        }
    }

    /// The task without its question, which may give the answer away.
    pub fn draw_commands(&self, page: &mut Page) {
        page.heading(&format!("Step {} of {}: {}", self.number, self.of, self.title));
        page.paragraph(&self.about);
        for command in &self.commands {
            page.gap();
            page.verbatim(Tone::Plain, "", command);
        }
    }

    pub fn draw(&self, page: &mut Page) {
        self.draw_commands(page);
        if let Some(question) = &self.question {
            page.gap();
            page.wrapped(Tone::Plain, "Question: ", question);
        }
    }
}
