//! The one loop: actions in order, whatever they were written in and wherever they run.

use super::{
    Engine,
    answer::{Answer, Answers},
    attempt::Attempt,
    commands::ShellExecutor,
};
use crate::model::{
    exercise::{Action, Command, OnFailure, Values, Verb},
    journal::{ActionRecord, Entry, Line, Proof},
};
use anyhow::Result;
use serde_json::Value;

/// What came of some actions.
#[derive(Default)]
pub struct Transcript {
    pub records: Vec<ActionRecord>,
    pub answers: Answers,
    /// The failed requirement that ended them.
    pub unmet: Option<String>,
}

impl Transcript {
    pub fn void(&mut self, reason: &str) {
        self.answers.values_mut().for_each(|answer| *answer = Answer::not_measured(reason));
    }
}

impl Engine {
    pub(super) async fn perform(
        &self,
        actions: &[Action],
        attempt: &mut Attempt,
        values: &Values,
    ) -> Result<Transcript> {
        let mut shell = self.shell_executor(values);
        if !attempt.checks_only() {
            shell.check(actions)?;
        }
        let mut transcript = Transcript::default();
        for action in actions {
            let mut answer = self.act(action, attempt, &mut shell, values).await?;
            answer.show(&action.show);
            attempt.had(answer.effect);
            if action.command().is_none() || !attempt.checks_only() {
                self.tell(&mut transcript, action.typed(values), std::mem::take(&mut answer.lines))?;
            }
            if action.on_failure == OnFailure::EndsStep
                && answer.failure.is_some()
                && !attempt.only_rehearses()
            {
                return Ok(Transcript { unmet: answer.failure, ..transcript });
            }
            if let Some(command) = action.command() {
                if attempt.is_resumed {
                    answer = Answer::not_measured(
                        "the commands met what an interrupted go at this step left; `reset` starts over",
                    );
                }
                if command.ends_fence {
                    self.end_fence(command, &shell, &mut transcript).await?;
                }
            }
            transcript.answers.extend(action.names.iter().map(|name| (name.clone(), answer.clone())));
        }
        Ok(transcript)
    }

    async fn act(
        &self,
        action: &Action,
        attempt: &Attempt,
        shell: &mut ShellExecutor<'_>,
        values: &Values,
    ) -> Result<Answer> {
        if let Some(reason) = action.needs.and_then(|need| self.abilities.lacks(need)) {
            return Ok(Answer::not_measured(reason));
        }
        let api = self.api_executor(values);
        for object in &action.makes {
            let address = api.address(object).await?;
            if !attempt.checks_only() {
                self.ledger.find_own(&address).await?;
            }
            self.ledger.own(&address, Proof::ByController, &Value::Null)?;
        }
        match &action.verb {
            Verb::Api(operation) => api.execute(operation, action.show.is_empty(), attempt).await,
            _ if attempt.checks_only() => Ok(Answer::only_checking()),
            Verb::Command(command) => shell.command(command).await,
            Verb::Script { on, script, deadline } => shell.script(*on, script, *deadline).await,
        }
    }

    /// Shows what background jobs have printed, and the prose after the fence.
    async fn end_fence(
        &self,
        last: &Command,
        shell: &ShellExecutor<'_>,
        transcript: &mut Transcript,
    ) -> Result<()> {
        if let Some(ActionRecord { command, lines }) = shell.output_of_jobs().await? {
            self.tell(transcript, command, lines)?;
        }
        if !last.fence.afterword.is_empty() {
            self.tell(transcript, String::new(), vec![Line::Prose(last.fence.afterword.clone())])?;
        }
        Ok(())
    }

    fn tell(&self, transcript: &mut Transcript, command: String, lines: Vec<Line>) -> Result<()> {
        let record = ActionRecord { command, lines };
        transcript.records.push(record.clone());
        self.recorder.record(Entry::Action(record))
    }
}
