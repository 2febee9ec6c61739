//! Taking credentials out of an entry. Names, kinds and verdicts stay, whatever a Secret's value may be.

use super::{ActionRecord, Ending, Entry, Judgement, Line};
use crate::{
    base::secrets::{MASK, concealed, mask, mask_in_place, mask_strings},
    model::journal::FailedCommand,
};

impl Entry {
    pub fn masked(mut self) -> Self {
        match &mut self {
            Self::Exchange(exchange) => {
                let texts = [&mut exchange.path, &mut exchange.body].into_iter().chain(&mut exchange.sent);
                texts.chain(&mut exchange.warnings).for_each(mask_in_place);
            }
            Self::Command(run) => {
                [&mut run.command, &mut run.stdout, &mut run.stderr].into_iter().for_each(mask_in_place)
            }
            Self::Typed(typed) => {
                let run = &mut typed.run;
                [&mut run.command, &mut run.stdout, &mut run.stderr].into_iter().for_each(mask_in_place);
                typed.is_masked |= run.stdout.contains(MASK) || run.stderr.contains(MASK);
            }
            Self::Observed(records) => records.iter_mut().for_each(action),
            Self::Action(record) => action(record),
            Self::StepEnded(end) => {
                end.predictions.iter_mut().for_each(judgement);
                // Masked, it would equal any other secret.
                end.kept.retain(|_, value| {
                    *concealed(value) == *value && mask(&value.to_string()) == value.to_string()
                });
                if let Ending::Failed(why) = &mut end.ending {
                    mask_in_place(why);
                }
            }
            Self::Expect(outcome) => {
                outcome.predictions.iter_mut().for_each(judgement);
                outcome.commands.iter_mut().for_each(action);
                outcome.failed_commands.iter_mut().for_each(failure);
            }
            Self::StepStarted(heading) => mask_in_place(&mut heading.about),
            Self::Guess(note) | Self::Note(note) => mask_in_place(&mut note.text),
            Self::RunStarted(_) | Self::Owns(_) | Self::Disowns(_) => {}
        }
        self
    }
}

fn action(record: &mut ActionRecord) {
    mask_in_place(&mut record.command);
    record.failure.iter_mut().for_each(failure);
    if let Some(examined) = &mut record.examined {
        examined.steady.iter_mut().for_each(|steady| mask_in_place(&mut steady.output));
        examined.names.retain(|(_, real)| mask(real) == *real);
        if let Some(statement) = &mut examined.statement {
            [&mut statement.command, &mut statement.detail]
                .into_iter()
                .chain(&mut statement.observed)
                .for_each(mask_in_place);
            statement.update.take_if(|update| mask(update) != *update);
        }
    }
    for line in &mut record.lines {
        let (Line::Status(text)
        | Line::Warning(text)
        | Line::Output(text)
        | Line::Stderr(text)
        | Line::Remark(text)
        | Line::Prose(text)) = line;
        mask_in_place(text);
    }
}

fn failure(failure: &mut FailedCommand) {
    [&mut failure.command, &mut failure.detail].into_iter().for_each(mask_in_place);
}

fn judgement(judgement: &mut Judgement) {
    [&mut judgement.expected, &mut judgement.observed]
        .into_iter()
        .for_each(|value| mask_strings(value, mask));
    [&mut judgement.says, &mut judgement.detail].into_iter().for_each(mask_in_place);
}
