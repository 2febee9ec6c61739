//! What a go at a step may do and what it measures, when earlier goes have left their traces.

use std::time::{Duration, Instant};

use crate::model::journal::{History, Judgement, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Run,
    /// The learner did the step. labctl changes nothing, and judges what it finds.
    Check,
}

/// What an action did to the cluster, which decides whether a repeated step measures anew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    None,
    /// Its work was done already, so the answer is not the one that the text speaks of.
    Skipped,
    Made,
}

/// The circumstances of one go at a step.
pub struct Attempt {
    pub mode: Mode,
    pub started: Instant,
    /// An earlier go may have done some or all of the work.
    pub is_repeat: bool,
    /// An earlier go was cut short, and none has finished.
    pub is_resumed: bool,
    /// The step is done and later ones have run, so the cluster has moved on.
    is_late: bool,
    /// It, or an earlier step, touches what a node's servers run from.
    pub may_stop_servers: bool,
    effect: Effect,
}

impl Attempt {
    /// For commands outside the steps, which run anew each time.
    pub fn first(mode: Mode) -> Self {
        Self {
            mode,
            started: Instant::now(),
            is_repeat: false,
            is_resumed: false,
            is_late: false,
            may_stop_servers: false,
            effect: Effect::None,
        }
    }

    pub fn at(step: usize, mode: Mode, history: &History) -> Self {
        let (is_repeat, is_done) = (history.steps.contains_key(&step), history.done(step).is_some());
        let is_late = is_done && history.steps.keys().any(|number| *number > step);
        Self { is_repeat, is_resumed: is_repeat && !is_done, is_late, ..Self::first(mode) }
    }

    pub fn had(&mut self, effect: Effect) {
        self.effect = self.effect.max(effect);
    }

    pub fn checks_only(&self) -> bool {
        self.mode == Mode::Check
    }

    /// Changes to existing objects would undo later steps, and nothing was missing.
    pub fn only_rehearses(&self) -> bool {
        self.is_late && self.effect != Effect::Made
    }

    /// What has passed will not come again, so a rehearsal looks once and does not wait.
    pub fn deadline(&self, asked: Duration) -> Duration {
        if self.only_rehearses() { Duration::ZERO } else { asked }
    }

    /// Whether this go saw the situation that the step's text speaks of.
    fn measures_anew(&self) -> bool {
        self.effect == Effect::Made
            || (!self.is_late && (self.checks_only() || self.effect != Effect::Skipped))
    }

    /// A repeat keeps the earlier verdict on the same prediction, unless it has measured it anew.
    pub fn best_of(&self, new: Judgement, earlier: Option<&Judgement>) -> Judgement {
        let comparable = |old: &&Judgement| {
            old.verdict != Verdict::NotMeasured && (&old.says, &old.expected) == (&new.says, &new.expected)
        };
        match earlier.filter(comparable) {
            Some(earlier) if !self.measures_anew() || new.verdict == Verdict::NotMeasured => earlier.clone(),
            _ => new,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::model::journal::{Ending, Entry, StepEnd, StepHeading};

    /// A go at step 1, after `done` steps ended well and then `cut_short` began.
    fn attempt(done: &[usize], cut_short: Option<usize>, effect: Effect) -> Attempt {
        let mut history = History::default();
        let mut add = |entry| history.add(jiff::Timestamp::UNIX_EPOCH, entry);
        let started = |number| Entry::StepStarted(StepHeading { number, ..StepHeading::default() });
        for number in done {
            add(started(*number));
            add(Entry::StepEnded(StepEnd::bare(Ending::Ran)));
        }
        cut_short.into_iter().for_each(|number| add(started(number)));
        Attempt { effect, ..Attempt::at(1, Mode::Run, &history) }
    }

    fn judged(verdict: Verdict, says: &str) -> Judgement {
        let (id, says, detail) = ("p".to_owned(), says.to_owned(), String::new());
        Judgement { id, step: Some(1), verdict, expected: Value::Null, observed: Value::Null, says, detail }
    }

    fn kept(attempt: &Attempt, new: Judgement) -> Verdict {
        attempt.best_of(new, Some(&judged(Verdict::Differs, "a"))).verdict
    }

    #[test]
    fn only_a_go_after_an_unfinished_one_resumes() {
        assert!(attempt(&[], Some(1), Effect::None).is_resumed);
        assert!(!attempt(&[], None, Effect::None).is_resumed);
        assert!(!attempt(&[1], Some(1), Effect::None).is_resumed);
    }

    #[test]
    fn a_step_that_later_ones_build_on_only_rehearses_and_does_not_wait() {
        let late = attempt(&[1, 2], None, Effect::None);
        assert!(late.only_rehearses() && late.deadline(Duration::MAX).is_zero());
        assert!(!attempt(&[1], None, Effect::None).only_rehearses());
        assert!(!attempt(&[2], None, Effect::None).only_rehearses());
    }

    #[test]
    fn making_what_was_missing_ends_a_rehearsal_and_measures_anew() {
        let mending = attempt(&[1, 2], None, Effect::Made);
        assert!(!mending.only_rehearses());
        assert_eq!(kept(&mending, judged(Verdict::Held, "a")), Verdict::Held);
    }

    #[test]
    fn a_go_that_met_its_own_work_keeps_the_earlier_verdict() {
        for repeat in [attempt(&[1], None, Effect::Skipped), attempt(&[1, 2], None, Effect::None)] {
            assert_eq!(kept(&repeat, judged(Verdict::Held, "a")), Verdict::Differs);
            assert_eq!(kept(&repeat, judged(Verdict::Held, "other words")), Verdict::Held);
        }
    }

    #[test]
    fn what_was_not_measured_erases_no_verdict() {
        assert_eq!(
            kept(&attempt(&[1], None, Effect::Made), judged(Verdict::NotMeasured, "a")),
            Verdict::Differs
        );
    }
}
