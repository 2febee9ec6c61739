//! One step: its actions in order, then its predictions.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{
    Runner,
    answer::{Answer, Effect},
    commands::Transcript,
    verdict::{self, Reading},
};
use crate::{
    base::error::Failure,
    claims::Row,
    model::{
        exercise::{Action, Exercise, Prediction, Step, Subject, Verb},
        journal::{ActionRecord, Ending, Entry, Judgement, Proof, StepEnd, StepHeading, Verdict},
    },
    ui::terminal,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Run,
    /// The learner did the step. labctl changes nothing, and judges what it finds.
    Check,
}

/// The circumstances of one go at a step.
pub struct Attempt {
    mode: Mode,
    pub started: Instant,
    /// An earlier go may have done some or all of the work.
    pub is_repeat: bool,
    /// The step is done and later ones have run, so the cluster has moved on.
    is_late: bool,
    effect: Effect,
}

impl Attempt {
    pub fn checks_only(&self) -> bool {
        self.mode == Mode::Check
    }

    /// Changes to existing objects would undo later steps, and nothing was missing.
    pub fn only_rehearses(&self) -> bool {
        self.is_late && self.effect != Effect::Made
    }

    /// What has passed will not come again, so a rehearsal looks once and does not wait.
    pub fn patience(&self, asked: Duration) -> Duration {
        if self.only_rehearses() { Duration::ZERO } else { asked }
    }

    /// Whether this go saw the situation that the step's text speaks of.
    fn measures_anew(&self) -> bool {
        self.effect == Effect::Made
            || (!self.is_late && (self.checks_only() || self.effect != Effect::Skipped))
    }
}

const ONLY_CHECKING: &str = "checking a step runs none of its commands";

pub type Answers = HashMap<String, Answer>;

impl Runner<'_> {
    pub async fn step(&mut self, exercise: &Exercise, step: &Step, mode: Mode) -> Result<()> {
        if mode == Mode::Run && self.history.steps.is_empty() {
            self.check_preconditions(exercise).await?;
        }
        self.own_leftovers().await?;
        if mode == Mode::Run && step.actions.iter().any(|action| action.fence().is_some()) {
            // A step that cannot start is no attempt.
            self.look_up(&step.node_variables).await?;
            self.scripts(&step.actions).with_context(|| format!("step {}", step.number))?;
            if self.history.done(step.number).is_some() {
                terminal::warn(format!(
                    "step {} ran before, and its commands run again as written",
                    step.number
                ));
            }
        }
        let later_step_ran = self.history.steps.keys().any(|number| *number > step.number);
        let mut attempt = Attempt {
            mode,
            started: Instant::now(),
            is_repeat: self.history.steps.contains_key(&step.number),
            is_late: later_step_ran && self.history.done(step.number).is_some(),
            effect: Effect::None,
        };
        let heading =
            StepHeading { number: step.number, title: step.title.clone(), about: step.about.clone() };
        self.record(Entry::StepStarted(heading))?;
        match self.attempt(exercise, step, &mut attempt).await {
            Ok(end) => self.record(Entry::StepEnded(end)),
            Err(error) => {
                let end = StepEnd {
                    ending: Ending::Failed(format!("{error:#}")),
                    predictions: Vec::new(),
                    question: None,
                };
                // The step's own error says more than a failure to record it would.
                let _ = self.record(Entry::StepEnded(end));
                Err(error.context(format!("step {}", step.number)))
            }
        }
    }

    async fn attempt(&mut self, exercise: &Exercise, step: &Step, attempt: &mut Attempt) -> Result<StepEnd> {
        self.look_up(&step.node_variables).await?;
        let mut answers = Answers::new();
        for action in step.actions.iter().filter(|action| action.fence().is_none()) {
            let mut answer = self.act(action, attempt).await?;
            answer.show(&action.show);
            attempt.effect = attempt.effect.max(answer.effect);
            let lines = std::mem::take(&mut answer.lines);
            self.record(Entry::Action(ActionRecord { command: action.command(&self.values), lines }))?;
            if let Some(failure) =
                answer.failure.as_ref().filter(|_| !action.may_fail && !attempt.only_rehearses())
            {
                let (command, purpose) = match attempt.mode {
                    Mode::Run => ("log", "shows every exchange"),
                    Mode::Check => ("show", "says what to do"),
                };
                let command = self.lab.folder.command(&format!("{command} {}", step.number));
                bail!(Failure::requirement(failure).hint(format!("{command} {purpose}")));
            }
            answers.extend(action.name.clone().map(|name| (name, answer)));
        }
        answers.extend(self.answers_of_fences(step, attempt).await?);
        let rows = match step.predictions.iter().any(Prediction::reads_claims) {
            true => self.storage(exercise).await?.claims,
            false => Vec::new(),
        };
        let mut predictions = Vec::new();
        for prediction in &step.predictions {
            let judgement = self.judge(prediction, Some(step.number), &answers, &rows).await?;
            let earlier = self.history.judgement(step.number, &prediction.id);
            predictions.push(best_of(judgement, earlier, attempt.measures_anew()));
        }
        let ending = match attempt.mode {
            Mode::Check => Ending::Checked,
            Mode::Run if step.actions.is_empty() => Ending::Manual,
            Mode::Run => Ending::Ran,
        };
        Ok(StepEnd {
            ending,
            predictions,
            question: step.question.as_ref().map(|question| question.text.clone()),
        })
    }

    async fn answers_of_fences(&mut self, step: &Step, attempt: &mut Attempt) -> Result<Answers> {
        let Transcript { mut answers, effect, .. } = match attempt.mode {
            Mode::Run => self.run_fences(&step.actions).await?,
            Mode::Check => self.pass_over_fences(&step.actions, ONLY_CHECKING)?,
        };
        attempt.effect = attempt.effect.max(effect);
        if attempt.is_repeat && self.history.done(step.number).is_none() {
            let reason = "the commands met what an interrupted go at this step left; `reset` starts over";
            answers.values_mut().for_each(|answer| *answer = Answer::not_measured(reason));
        }
        Ok(answers)
    }

    async fn act(&mut self, action: &Action, attempt: &Attempt) -> Result<Answer> {
        if let Some(reason) = action.needs.and_then(|need| self.lab.state.site.abilities().lacks(need)) {
            return Ok(Answer::not_measured(reason));
        }
        for object in &action.makes {
            let address = self.address(object).await?;
            if !attempt.checks_only() {
                self.find_own(&address).await?;
            }
            self.own(&address, Proof::ByController, &Value::Null)?;
        }
        match &action.verb {
            Verb::DryRun { .. } | Verb::Shell { .. } if attempt.checks_only() => {
                Ok(Answer::not_measured(ONLY_CHECKING))
            }
            Verb::Commands(_) => bail!("a block of commands has an answer for each, not one"),
            Verb::Send { how, manifest } => self.send(*how, manifest, attempt).await,
            Verb::DryRun { manifest, until, patience } => {
                self.dry_run(manifest, until, *patience, attempt).await
            }
            Verb::Patch { object, patch } => self.patch(object, patch, attempt).await,
            Verb::Delete { object, patience } => self.delete(object, *patience, attempt).await,
            Verb::Get { object } => self.get(object, action.show.is_empty()).await,
            Verb::Discover { group } => self.discover(group).await,
            Verb::Wait { object, until, patience } => self.wait(object, until, *patience, attempt).await,
            Verb::Fetch { url } => self.fetch(url).await,
            Verb::Shell { on, script, patience } => self.shell(*on, script, *patience).await,
        }
    }

    pub(super) async fn judge(
        &self,
        prediction: &Prediction,
        step: Option<usize>,
        answers: &Answers,
        rows: &[Row],
    ) -> Result<Judgement> {
        let mut readings: Vec<Reading> = Vec::new();
        for check in &prediction.checks {
            readings.push(match &check.subject {
                Subject::Answer { action, part } => {
                    let answer = answers.get(action);
                    let unmeasured =
                        || answer.and_then(|answer| answer.unmeasured.clone()).unwrap_or_default();
                    answer.and_then(|answer| answer.parts.get(part)).cloned().ok_or_else(unmeasured)
                }
                Subject::Object(object) => Ok(self.read(object).await?.unwrap_or_default()),
                Subject::Claim(name) => {
                    let row = rows.iter().find(|row| row.name == *name && row.phase.is_some());
                    row.map(|row| json!(row)).ok_or_else(|| format!("the claim {name} does not exist"))
                }
                Subject::Claims => Ok(json!(rows)),
            });
        }
        Ok(verdict::judge(prediction, step, readings, &self.values))
    }
}

/// A repeat keeps the earlier verdict on the same prediction, unless it has measured it anew.
fn best_of(new: Judgement, earlier: Option<&Judgement>, measured_anew: bool) -> Judgement {
    let comparable = |old: &&Judgement| {
        old.verdict != Verdict::NotMeasured && (&old.says, &old.expected) == (&new.says, &new.expected)
    };
    match earlier.filter(comparable) {
        Some(earlier) if !measured_anew || new.verdict == Verdict::NotMeasured => earlier.clone(),
        _ => new,
    }
}
