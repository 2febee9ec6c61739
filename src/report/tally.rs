//! What a run comes to, in a line, and under `--strict`.

use crate::model::journal::{FailedCommand, Judgement, Outcome, Verdict};

pub const JUDGED_NOTHING: &str = "nothing was judged: no prediction held or differed";

#[derive(Clone, Copy)]
pub struct Tally<'a> {
    pub predictions: &'a [Judgement],
    pub failed_commands: &'a [FailedCommand],
}

impl<'a> Tally<'a> {
    pub fn of(outcome: &'a Outcome) -> Self {
        Self { predictions: &outcome.predictions, failed_commands: &outcome.failed_commands }
    }

    /// Such as `10 held, 4 differ, 1 open`.
    pub fn verdicts(self) -> String {
        let counted = Verdict::ALL.into_iter().filter_map(|verdict| {
            match (self.predictions.iter().filter(|judgement| judgement.verdict == verdict).count(), verdict)
            {
                (0, _) => None,
                (count @ 2.., Verdict::Differs) => Some(format!("{count} differ")),
                (count, _) => Some(format!("{count} {}", verdict.name())),
            }
        });
        if self.predictions.is_empty() { "none".to_owned() } else { counted.collect::<Vec<_>>().join(", ") }
    }

    /// Such as `Failed commands: 3, of which expected: 1`. None if none failed.
    pub fn failures(self) -> Option<String> {
        let count = self.failed_commands.len();
        (count > 0).then(|| match count - self.unexpected().count() {
            0 => format!("Failed commands: {count}"),
            expected => format!("Failed commands: {count}, of which expected: {expected}"),
        })
    }

    pub fn unexpected(self) -> impl Iterator<Item = &'a FailedCommand> {
        self.failed_commands.iter().filter(|failed| !failed.expected)
    }

    pub fn judged_nothing(self) -> bool {
        !self
            .predictions
            .iter()
            .any(|judgement| matches!(judgement.verdict, Verdict::Held | Verdict::Differs))
    }

    /// What `--strict` does not allow in a step.
    pub fn faults_of_steps(self) -> Vec<String> {
        let faults = self
            .predictions
            .iter()
            .filter(|it| matches!(it.verdict, Verdict::Differs | Verdict::NotMeasured));
        let faults = faults.map(|judgement| format!("{}: {}", judgement.id, judgement.verdict.name()));
        faults.chain(self.unexpected().map(ToString::to_string)).collect()
    }

    /// The same in a whole run.
    pub fn faults(self) -> Vec<String> {
        self.faults_of_steps()
            .into_iter()
            .chain(self.judged_nothing().then(|| JUDGED_NOTHING.to_owned()))
            .collect()
    }
}
