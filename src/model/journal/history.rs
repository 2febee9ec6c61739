//! Where the current run stands, as the journal tells it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{
    ActionRecord, Ending, Entry, Judgement, Note, Outcome, OwnedObjects, Record, RunHeading, StepEnd,
    StepHeading, Typed, Verdict,
};
use crate::model::{
    exercise::{Digests, Exercise, Step, Task},
    journal::FailedCommand,
};

#[derive(Clone, Default)]
pub struct History {
    pub run: Option<RunHeading>,
    /// Each step's last finished attempt, or else its last attempt.
    pub steps: BTreeMap<usize, StepRun>,
    /// Steps whose text has changed since their last go, and whether that go finished.
    pub changed: BTreeMap<usize, bool>,
    /// The last result of `expect`, unless a step has run since.
    pub expect: Option<Outcome>,
    /// Objects outlast a run, until they are removed.
    pub owned: OwnedObjects,
    pub guesses: Vec<Note>,
    pub notes: Vec<Note>,
    pub typed: Vec<Typed>,
    pub hints_given: usize,
    /// The latest go at Observe.
    pub observed: Vec<ActionRecord>,
    pub started: Option<Timestamp>,
    /// When a task's setup ended.
    posed: Option<Timestamp>,
    /// When every step was first done.
    finished: Option<Timestamp>,
    pub last_step_ended: Option<Timestamp>,
    under_way: Option<StepRun>,
    /// The latest go as it was measured, where the record keeps earlier verdicts in place of some of its own.
    late_check: Option<StepRun>,
    cut_short: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepRun {
    #[serde(flatten)]
    pub heading: StepHeading,
    pub actions: Vec<ActionRecord>,
    #[serde(flatten)]
    pub end: StepEnd,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Clock {
    pub seconds_taken: u64,
    pub seconds_allowed: u64,
}

impl std::fmt::Display for Clock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [taken, allowed] =
            [self.seconds_taken, self.seconds_allowed].map(|it| format!("{}:{:02}", it / 60, it % 60));
        let over = if self.seconds_taken > self.seconds_allowed { ", over the limit" } else { "" };
        write!(f, "{taken} of {allowed}{over}")
    }
}

impl StepRun {
    pub fn failed_commands(&self) -> impl Iterator<Item = &FailedCommand> {
        self.actions.iter().flat_map(|action| &action.failure)
    }

    pub fn is_done(&self) -> bool {
        !matches!(self.end.ending, Ending::Failed(_))
    }
}

impl History {
    pub fn add(&mut self, at: Timestamp, entry: Entry) {
        match entry {
            Entry::Exchange(_) | Entry::Command(_) => {}
            Entry::RunStarted(run) => {
                self.owned.outlast_run();
                *self = Self {
                    run: Some(run),
                    started: Some(at),
                    owned: std::mem::take(&mut self.owned),
                    ..Self::default()
                };
            }
            Entry::StepStarted(heading) => {
                if let Some(digest) = &heading.digest {
                    self.forget_other_text(heading.number, digest);
                }
                let ending = Ending::Failed("it was interrupted".to_owned());
                let end = StepEnd::bare(ending);
                let attempt = StepRun { heading, actions: Vec::new(), end };
                self.keep(attempt.clone());
                self.under_way = Some(attempt);
                self.expect = None;
            }
            Entry::Action(action) => {
                if let Some(attempt) = &mut self.under_way {
                    attempt.actions.push(action);
                }
            }
            Entry::StepEnded(end) => {
                if let Some(attempt) = self.under_way.take() {
                    let run = StepRun { end, ..attempt };
                    if run.heading.number == 0 && self.is_of_task() {
                        self.posed = Some(at);
                    }
                    self.late_check = (!run.end.too_late_for.is_empty()).then(|| run.clone());
                    self.keep(self.with_earlier_verdicts(run));
                }
                self.last_step_ended = Some(at);
                if self.run.as_ref().is_some_and(|run| self.next_step(run.steps).is_none()) {
                    self.finished.get_or_insert(at);
                }
            }
            Entry::Expect(outcome) => self.expect = Some(outcome),
            Entry::Guess(guess) => self.guesses.push(guess),
            Entry::Hint(number) => self.hints_given = number,
            Entry::Typed(typed) => self.typed.push(typed),
            Entry::Observed(records) => self.observed = records,
            Entry::Note(note) => self.notes.push(note),
            Entry::Owns(owned) => {
                self.owned.add(owned, self.under_way.as_ref().map(|run| run.heading.number))
            }
            Entry::Disowns(address) => self.owned.remove(&address),
        }
    }

    /// Forgets what was measured for a text that the exercise no longer has.
    pub fn align_with(&mut self, digests: &Digests) {
        for number in Vec::from_iter(self.steps.keys().copied()) {
            self.forget_other_text(number, digests.of_step(number).map_or("", String::as_str));
        }
        self.run.iter_mut().for_each(|run| run.steps = digests.steps.len());
        self.expect.take_if(|outcome| outcome.digest.as_ref().is_some_and(|it| *it != digests.expect));
    }

    fn forget_other_text(&mut self, step: usize, digest: &str) {
        let is_of_other = |run: &&StepRun| run.heading.digest.as_ref().is_some_and(|known| known != digest);
        if let Some(run) = self.steps.get(&step).filter(is_of_other) {
            self.changed.insert(step, run.is_done());
            self.steps.remove(&step);
        }
    }

    /// Whether any step was tried, in whatever text.
    pub fn has_begun(&self) -> bool {
        !self.steps.is_empty() || !self.changed.is_empty()
    }

    fn with_earlier_verdicts(&self, mut run: StepRun) -> StepRun {
        let ids = std::mem::take(&mut run.end.too_late_for);
        for judgement in run.end.predictions.iter_mut().filter(|it| ids.contains(&it.id)) {
            if let Some(earlier) = self.judgement(run.heading.number, &judgement.id) {
                *judgement = earlier.clone();
            }
        }
        run
    }

    /// Like [`Self::done`], with the verdicts that a check has just measured in place of those on record.
    pub fn as_measured(&self, step: usize) -> Option<&StepRun> {
        self.late_check.as_ref().filter(|run| run.heading.number == step).or(self.done(step))
    }

    fn keep(&mut self, attempt: StepRun) {
        if attempt.heading.is_check && !attempt.is_done() {
            return;
        }
        self.cut_short = !attempt.is_done();
        if attempt.is_done() {
            self.changed.remove(&attempt.heading.number);
        }
        if attempt.is_done() || self.done(attempt.heading.number).is_none() {
            self.steps.insert(attempt.heading.number, attempt);
        }
    }

    /// Whether the latest attempt at a step failed, or never ended.
    pub fn was_cut_short(&self) -> bool {
        self.cut_short
    }

    pub fn done(&self, step: usize) -> Option<&StepRun> {
        self.steps.get(&step).filter(|run| run.is_done())
    }

    pub fn done_steps(&self) -> Vec<usize> {
        self.steps.keys().copied().filter(|step| self.done(*step).is_some()).collect()
    }

    /// The first of `count` steps that is not done.
    pub fn next_step(&self, count: usize) -> Option<usize> {
        (1..=count).find(|step| self.done(*step).is_none())
    }

    /// Setup's commands, if they are yet to run. Once a step has been tried, it is too late for them.
    pub fn due_setup<'a>(&self, exercise: &'a Exercise) -> Option<&'a Step> {
        let is_early =
            self.done(0).is_none() && self.steps.keys().chain(self.changed.keys()).all(|step| *step == 0);
        exercise.setup.as_ref().filter(|setup| is_early && !setup.actions.is_empty())
    }

    pub fn is_of_task(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.is_task)
    }

    /// Whether a task's checks have all passed.
    pub fn is_solved(&self) -> bool {
        self.done(Task::STEP)
            .is_some_and(|run| run.end.predictions.iter().all(|it| it.verdict == Verdict::Held))
    }

    /// A drill's time, from `up` or `reset` until every step was done. A task's setup does not count.
    pub fn clock(&self, now: Timestamp) -> Option<Clock> {
        let taken = self.finished.unwrap_or(now).duration_since(self.posed.or(self.started)?);
        Some(Clock {
            seconds_allowed: self.run.as_ref()?.seconds_allowed?,
            seconds_taken: taken.as_secs().try_into().unwrap_or_default(),
        })
    }

    pub fn failed_commands(&self) -> Vec<FailedCommand> {
        self.steps.values().flat_map(StepRun::failed_commands).cloned().collect()
    }

    pub fn judgement(&self, step: usize, id: &str) -> Option<&Judgement> {
        self.done(step)?.end.predictions.iter().find(|judgement| judgement.id == id)
    }
}

/// The records of every attempt at a step in the current run.
pub fn entries_of_step(records: Vec<Record>, step: usize) -> Vec<Record> {
    let mut kept = Vec::new();
    let mut inside = false;
    for record in records {
        match &record.entry {
            Entry::RunStarted(_) => (kept, inside) = (Vec::new(), false),
            Entry::StepStarted(heading) => inside = heading.number == step,
            _ => {}
        }
        let ends = matches!(record.entry, Entry::StepEnded(_));
        if inside || matches!(&record.entry, Entry::Typed(typed) if typed.step == Some(step)) {
            kept.push(record);
        }
        inside &= !ends;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started(number: usize) -> Entry {
        Entry::StepStarted(StepHeading { number, ..StepHeading::default() })
    }

    fn ended(ending: Ending) -> Entry {
        Entry::StepEnded(StepEnd::bare(ending))
    }

    fn done_after(entries: Vec<Entry>) -> Vec<usize> {
        let mut history = History::default();
        entries.into_iter().for_each(|entry| history.add(Timestamp::UNIX_EPOCH, entry));
        history.done_steps()
    }

    #[test]
    fn only_a_finished_attempt_counts_and_a_later_failure_does_not_undo_it() {
        let failed = || ended(Ending::Failed(String::new()));
        let entries =
            vec![started(1), ended(Ending::Ran), started(1), failed(), started(2), started(3), failed()];
        assert_eq!(done_after(entries), [1]);
    }

    #[test]
    fn a_go_at_another_text_undoes_the_step_unless_no_digest_was_recorded() {
        let of_text = |digest: &str| {
            Entry::StepStarted(StepHeading {
                number: 1,
                digest: Some(digest.to_owned()),
                ..Default::default()
            })
        };
        assert_eq!(done_after(vec![of_text("a"), ended(Ending::Ran), of_text("a")]), [1]);
        assert_eq!(done_after(vec![of_text("a"), ended(Ending::Ran), of_text("b")]), [0; 0]);
        assert_eq!(done_after(vec![started(1), ended(Ending::Ran), of_text("b")]), [1]);
    }

    #[test]
    fn a_new_run_starts_with_no_step_done() {
        let entries = vec![started(1), ended(Ending::Ran), Entry::RunStarted(RunHeading::default())];
        assert_eq!(done_after(entries), [0; 0]);
    }

    #[test]
    fn a_drills_clock_stops_when_every_step_is_first_done() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut history = History::default();
        history.add(
            at(0),
            Entry::RunStarted(RunHeading { steps: 1, seconds_allowed: Some(60), ..RunHeading::default() }),
        );
        assert_eq!(history.clock(at(5)).unwrap().to_string(), "0:05 of 1:00");
        for second in [61, 90] {
            [started(1), ended(Ending::Checked)].into_iter().for_each(|entry| history.add(at(second), entry));
        }
        assert_eq!(history.clock(at(500)).unwrap().to_string(), "1:01 of 1:00, over the limit");
    }
}
