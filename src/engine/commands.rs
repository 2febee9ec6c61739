//! The commands of a Markdown exercise, one by one in the lab's shell.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::{
    Runner,
    answer::{Answer, Effect},
    step::Answers,
};
use crate::{
    base::{error::Failure, release::Release},
    model::{
        exercise::{Action, Exercise, Fence, fence},
        journal::{ActionRecord, Entry, Line},
    },
    shell::Shell,
    ui::{progress, terminal},
};

/// What came of some fences.
#[derive(Default)]
pub struct Transcript {
    pub records: Vec<ActionRecord>,
    pub answers: Answers,
    pub effect: Effect,
}

impl Runner<'_> {
    pub(super) fn lab_shell(&self) -> Shell<'_> {
        self.provider.shell_home().shell()
    }

    /// Runs the exercise's own Teardown commands.
    pub async fn run_teardown(&mut self, exercise: &Exercise) -> Result<()> {
        self.look_up(&exercise.expect.node_variables).await?;
        self.run_fences(exercise.teardown()).await.map(drop)
    }

    /// Each fence with its script, or why it must not run.
    pub(super) fn scripts<'e>(&self, actions: &'e [Action]) -> Result<Vec<(&'e Fence, String)>> {
        let script = |fence: &'e Fence| {
            let script = fence.filled(&self.values)?;
            if let Some(host) = fence::logins(&script)
                .find(|host| self.provider.nodes().is_some_and(|nodes| nodes.is_elsewhere(host)))
            {
                let message = format!(
                    "{}:{}: the lines after `ssh {host}` would run on the control plane, not there",
                    fence.file, fence.line
                );
                let by_hand = self.lab.folder.command("check N");
                bail!(
                    Failure::requirement(message)
                        .hint(format!("do the step by hand, then record it with {by_hand}"))
                );
            }
            Ok((fence, script))
        };
        actions.iter().filter_map(Action::fence).map(script).collect()
    }

    /// No command runs unless all of them can. One that fails stops nothing.
    pub(super) async fn run_fences(&mut self, actions: &[Action]) -> Result<Transcript> {
        let scripts = self.scripts(actions)?;
        let mut transcript = Transcript::default();
        if scripts.is_empty() {
            return Ok(transcript);
        }
        let server = self.lab.state.server.as_deref().and_then(Release::of_server);
        if self.provider.shell_home().open(server).await? {
            terminal::warn("the lab's shell had ended, so the variables and jobs of earlier steps are gone");
        }
        for (fence, script) in scripts {
            for command in self.lab_shell().split(&script).await? {
                let marks = fence.marks_of(&command, &self.values);
                let mut answer = self.command(&command, marks.iter().find_map(|mark| mark.patience)).await?;
                transcript.effect = transcript.effect.max(answer.effect);
                self.tell(&mut transcript, command, std::mem::take(&mut answer.lines))?;
                let names = marks.iter().filter_map(|mark| mark.name.clone());
                transcript.answers.extend(names.map(|name| (name, answer.clone())));
            }
            if let Some(run) = self.lab_shell().output_of_jobs().await? {
                let command = run.command.clone();
                let answer = self.keep_command(run).await?;
                self.tell(&mut transcript, command, answer.lines)?;
            }
            self.afterword(&mut transcript, fence)?;
        }
        Ok(transcript)
    }

    /// Goes through the fences without running them.
    pub(super) fn pass_over_fences(&mut self, actions: &[Action], reason: &str) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        for fence in actions.iter().filter_map(Action::fence) {
            let names = fence.marks.iter().filter_map(|mark| mark.name.clone());
            transcript.answers.extend(names.map(|name| (name, Answer::not_measured(reason))));
            self.afterword(&mut transcript, fence)?;
        }
        Ok(transcript)
    }

    async fn command(&mut self, command: &str, authors_patience: Option<Duration>) -> Result<Answer> {
        if let Some(host) = fence::downloads_from(command).filter(|_| self.limits.offline) {
            return Ok(Answer::not_measured(format!("--offline is set, and it downloads from {host}")));
        }
        let patience =
            authors_patience.or(self.limits.deadline).unwrap_or_else(|| fence::usual_patience(command));
        let first_line = command.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
        // Its arguments may hold a Secret's value, which can be masked only once the Secret exists.
        let words =
            first_line.split_whitespace().take(2).take_while(|word| word.chars().all(char::is_alphabetic));
        let what = format!("up to {} s for `{} …`", patience.as_secs(), words.collect::<Vec<_>>().join(" "));
        let began = Instant::now();
        let ended = progress::waiting_for(&what, self.lab_shell().run(command, patience)).await?;
        let made = self.own_created(&ended.run.stdout, began).await?;
        let met_its_own_work =
            ended.run.stderr.contains("AlreadyExists") || ended.run.stdout.contains(" unchanged\n");
        let hung = ended.run.exit.is_none() && authors_patience.is_none() && !fence::is_watch(command);
        let mut answer = self.keep_command(ended.run).await?;
        if hung {
            answer.parts.clear();
        }
        if let Some(program) = ended.refused {
            // What a fallback such as `|| echo none` printed says nothing about a node.
            answer = Answer::not_measured(format!("`{program}` needs a node, and this lab has none"));
        }
        if ended.lost_shell {
            answer = answer.remark("this ended the shell, and the next one starts without its variables");
        }
        answer.effect = match (made, met_its_own_work) {
            (true, _) => Effect::Made,
            (_, true) => Effect::Skipped,
            _ => Effect::None,
        };
        Ok(answer)
    }

    fn afterword(&mut self, transcript: &mut Transcript, fence: &Fence) -> Result<()> {
        if fence.afterword.is_empty() {
            return Ok(());
        }
        self.tell(transcript, String::new(), vec![Line::Prose(fence.afterword.clone())])
    }

    fn tell(&mut self, transcript: &mut Transcript, command: String, lines: Vec<Line>) -> Result<()> {
        let record = ActionRecord { command, lines };
        transcript.records.push(record.clone());
        self.record(Entry::Action(record))
    }
}
