//! The executor for shell commands: in the lab's lasting shell, or in a bash of their own on a node.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{Ground, Limits, Recorder, answer::Answer, attempt::Effect, created::Created, nodes::NodeList};
use crate::{
    base::{error::Failure, release::Release, secrets},
    model::{
        Abilities,
        bash::{self, Syntax},
        exercise::{Action, Command, Need, Template, Values},
        journal::{ActionRecord, CommandRun, Entry},
        topology::Role,
    },
    store::Folder,
    ui::{progress, terminal},
};

pub struct ShellExecutor<'a> {
    pub ground: &'a dyn Ground,
    pub nodes: &'a NodeList,
    pub recorder: &'a Recorder,
    pub created: Created<'a>,
    pub folder: &'a Folder,
    pub values: &'a Values,
    pub abilities: Abilities,
    pub limits: Limits,
    pub release: Option<Release>,
    pub is_open: bool,
}

impl ShellExecutor<'_> {
    /// No command runs unless all of them can.
    pub fn check(&self, actions: &[Action]) -> Result<(), Failure> {
        for (action, command) in actions.iter().filter_map(|action| Some((action, action.command()?))) {
            if let Some((place, placeholder)) = action.unfilled().next() {
                let beside = Path::new(&action.place.file).with_extension("labctl.yaml");
                return Err(Failure::requirement(format!(
                    "{place}: the placeholder `{placeholder}` is not filled"
                ))
                .hint(format!(
                    "give it a value under `placeholders:` in {}; if it is no placeholder, give it itself",
                    beside.display()
                )));
            }
            command.check_values(self.values)?;
            let syntax = Syntax::of(&command.shown(self.values));
            if let Some(host) = syntax.login().filter(|host| {
                !command.ends_fence && self.ground.nodes().is_some_and(|nodes| nodes.is_elsewhere(host))
            }) {
                let message = format!(
                    "{}: the lines after `ssh {host}` would run on the control plane, not there",
                    action.place
                );
                let by_hand = self.folder.command("check N");
                return Err(Failure::requirement(message)
                    .hint(format!("do the step by hand, then record it with {by_hand}")));
            }
        }
        Ok(())
    }

    pub async fn command(&mut self, command: &Command) -> Result<Answer> {
        let text = command.shown(self.values);
        let home = self.ground.shell_home();
        if !std::mem::replace(&mut self.is_open, true) && home.open(self.release).await? {
            terminal::warn("the lab's shell had ended, so the variables and jobs of earlier steps are gone");
        }
        if let Some(host) = bash::downloads_from(&text).filter(|_| self.limits.offline) {
            return Ok(Answer::not_measured(format!("--offline is set, and it downloads from {host}")));
        }
        let deadline =
            command.deadline.or(self.limits.deadline).unwrap_or_else(|| bash::usual_deadline(&text));
        let began = Instant::now();
        let ended =
            progress::waiting_for(&awaited(&text, deadline), home.shell().run(&text, deadline)).await?;
        let made = self.created.own(&ended.run.stdout, began).await?;
        let met_its_own_work =
            ended.run.stderr.contains("AlreadyExists") || ended.run.stdout.contains(" unchanged\n");
        let hung = ended.run.exit.is_none() && command.deadline.is_none() && !Syntax::of(&text).is_watch();
        let mut answer = self.keep(ended.run).await?;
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

    pub async fn script(&self, on: Role, script: &Template, deadline: Duration) -> Result<Answer> {
        if let Some(reason) = self.abilities.lacks(Need::Node) {
            return Ok(Answer::not_measured(reason));
        }
        let (machine, script) =
            (self.nodes.machine(on, self.ground.nodes()).await?, script.fill_script(self.values));
        let what = format!("for the command on {}", machine.name());
        self.keep(progress::waiting_for(&what, machine.run(&script, deadline)).await?).await
    }

    pub async fn output_of_jobs(&self) -> Result<Option<ActionRecord>> {
        if !self.is_open {
            return Ok(None);
        }
        let Some(run) = self.ground.shell_home().shell().output_of_jobs().await? else { return Ok(None) };
        Ok(Some(ActionRecord { command: run.command.clone(), lines: self.keep(run).await?.lines }))
    }

    /// Journals a command and makes an answer of it, once any Secret that it may have printed can be masked.
    async fn keep(&self, run: CommandRun) -> Result<Answer> {
        secrets::learn_from_command(&run.command);
        if run.command.to_lowercase().contains("secret") {
            self.created.cluster.learn_secrets().await;
        }
        let answer = Answer::of_command(&run);
        self.recorder.record(Entry::Command(run))?;
        Ok(answer)
    }
}

/// Without its arguments, which may hold a Secret's value: that can be masked only once the Secret exists.
fn awaited(command: &str, deadline: Duration) -> String {
    let first_line = command.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
    let words =
        first_line.split_whitespace().take(2).take_while(|word| word.chars().all(char::is_alphabetic));
    format!("up to {} s for `{} …`", deadline.as_secs(), words.collect::<Vec<_>>().join(" "))
}
