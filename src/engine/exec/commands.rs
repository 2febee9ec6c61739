//! The executor for shell commands: in the lab's lasting shell, or in a bash of their own on a node.

use std::{path::Path, sync::LazyLock, time::Duration};

use anyhow::Result;
use regex::Regex;

use super::{
    answer::Answer,
    attempt::Effect,
    command_answer,
    health::Health,
    hindrance,
    nodes::NodeList,
    request_log::{RequestLog, Seen},
    secret_store::SecretStore,
    shell_target::{self, Placement},
};
use crate::{
    api::Relay,
    base::{error::Failure, release::Release, secrets, url_map::UrlMap},
    compare::Shadow,
    engine::Limits,
    machine::Script,
    model::{
        Abilities, Code, Reason,
        bash::{self, Syntax},
        evidence::Evidence,
        exercise::{Action, Command, Need, ShellTarget, Template, Values},
        journal::{ActionRecord, CommandRun, Entry, Line, Missing},
        topology::Role,
    },
    shell::{BEFORE_SCRIPT, Ended, Input, PageFiles, WorkFolder},
    ui::{progress, terminal},
    verdict::Observed,
};

const PULSE: Duration = Duration::from_millis(500);

static READS_KUBECONFIG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\bconfig\b|kubeconfig|\.conf\b").expect("the pattern is valid"));

pub struct ShellExecutor<'a> {
    pub health: Health<'a>,
    pub request_log: RequestLog<'a>,
    pub nodes: &'a NodeList,
    pub secret_store: &'a SecretStore,
    pub values: &'a Values,
    pub abilities: Abilities,
    pub limits: Limits,
    pub map: UrlMap,
    /// For the scratch folder. None leaves the working folder as it is.
    pub assets: Option<PageFiles<'a>>,
    /// The user's files that the commands name, and were not given.
    pub withheld: &'a [String],
    pub release: Option<Release>,
    /// The prompts that this step also leaves, by the lines that open them. Others may outlast the relay.
    pub prompts_left: Vec<usize>,
    /// From the first command on.
    pub line: Option<OpenLine>,
}

/// A command as it is to run this time.
pub struct Typed<'a> {
    pub text: String,
    pub shell_target: &'a ShellTarget,
    /// Reaching it is no failure.
    pub stop_after: Option<Duration>,
    pub is_server: bool,
    /// No pod will run, so its kubectl must not wait for one.
    pub is_probe: bool,
}

impl<'a> Typed<'a> {
    pub fn new(text: String, command: &'a Command) -> Self {
        Self {
            text,
            shell_target: &command.shell_target,
            stop_after: command.deadline,
            is_server: false,
            is_probe: false,
        }
    }
}

/// The lab's shell, open, with a way back to the relay.
pub struct OpenLine {
    relay: Relay,
    /// The relay's port on the shell's machine. None where sshd forwards no ports that way.
    port: Option<u16>,
    has_jobs: bool,
    /// The folder that stands for `/root`, in a scenario.
    roots_home: Option<WorkFolder>,
}

impl ShellExecutor<'_> {
    /// No command runs unless all of them can.
    pub fn check(&self, actions: &[Action]) -> Result<(), Failure> {
        for action in actions {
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
            action.command().into_iter().try_for_each(|command| command.check_values(self.values))?;
        }
        Ok(())
    }

    pub async fn command(&mut self, typed: &Typed<'_>) -> Result<Answer> {
        let text = typed.text.clone();
        let syntax = Syntax::of(&text);
        if let Some(host) = bash::downloads_from(&self.map.redirect(&text, "http://localhost"))
            .filter(|_| self.limits.offline && !self.limits.allows_hosts)
        {
            return Ok(skipped(
                Code::NeedsNetwork.because(format!("--offline is set, and it downloads from {host}")),
                &syntax,
            ));
        }
        let is_here = |host: &str| self.health.ground.nodes().is_some_and(|nodes| !nodes.is_elsewhere(host));
        let input = match shell_target::place(typed.shell_target, text.clone(), self.abilities, is_here) {
            Placement::Run(Input::Command(text)) if typed.is_server => Input::Serve(text),
            Placement::Run(Input::Open(id, text))
                if id.own == id.outermost && !self.prompts_left.contains(&id.own) =>
            {
                Input::Open(id, format!("export LABCTL_STAYS_OPEN=1; {text}"))
            }
            Placement::Run(input) => input,
            Placement::Nowhere(why) => return Ok(skipped(Code::NeedsMachine.because(why), &syntax)),
            Placement::Arrived => return Ok(Answer::default().remark("the lab's shell is there already")),
            Placement::Departed => return Ok(Answer { ends_fence: true, ..Answer::default() }),
        };
        let deadline =
            typed.stop_after.or(self.limits.deadline).unwrap_or_else(|| bash::usual_deadline(&text));
        let machine = self.health.ground.shell_home().shell().machine();
        machine.take_blocked();
        let (ended, mut seen) =
            progress::waiting_for(&awaited(&text, deadline), self.run(input, deadline, typed.is_probe))
                .await?;
        match (&ended.refused, typed.shell_target) {
            // What a fallback such as `|| echo none` printed says nothing about a node.
            (Some(program), _) => {
                return Ok(skipped(
                    Code::NeedsMachine
                        .because(format!("`{program}` needs a node, and this lab has none"))
                        .needing(Missing::Nodes),
                    &syntax,
                ));
            }
            (_, ShellTarget::Opens(session) | ShellTarget::Inside(session)) if ended.lost_session => {
                return Ok(skipped(Code::NeedsMachine.because(shell_target::not_open(session)), &syntax));
            }
            _ => {}
        }
        if READS_KUBECONFIG.is_match(&text) {
            let kubeconfig = self.health.ground.shell_home().shell().kubeconfig().await?;
            self.secret_store.secrets.learn(secrets::kubeconfig_values(&kubeconfig));
        }
        let run = CommandRun { command: text, ..ended.run };
        let mut answer = command_answer::answer(
            &run,
            &syntax,
            &ended.statuses,
            typed.stop_after.is_some() || syntax.is_watch(),
        );
        let met_its_own_work = run.stderr.contains("AlreadyExists") || run.stdout.contains(" unchanged\n");
        let saw_all = syntax.has_no_other_client()
            && ended.kubectl_runs.iter().all(|run| run.was_seen)
            && matches!(typed.shell_target, ShellTarget::Lab);
        answer.observed = Observed {
            evidence: Evidence::new(std::mem::take(&mut seen.accesses), saw_all),
            kubectl_runs: ended.kubectl_runs,
            empty_variables: ended.empty_variables,
        };
        answer.effect = seen.effect.max(if met_its_own_work { Effect::Skipped } else { Effect::None });
        answer.lines.extend(self.request_log.unproved(&run.stdout).map(Line::Remark));
        answer.ends_fence = ended.lost_shell || (ended.aborted && answer.failure.is_some());
        answer.is_fatal = answer.ends_fence && run.exit != Some(0);
        if answer.is_fatal {
            answer.failure.get_or_insert_with(|| "it ended the shell".to_owned());
        }
        if ended.lost_shell {
            answer = answer.remark("this ended the shell, and the next one starts without its variables");
        }
        let has_failed = answer.failure.is_some();
        let hindrance = hindrance::of_requests(&machine.take_blocked(), &syntax, has_failed)
            .or_else(|| ended.overslept.then(|| hindrance::of_long_sleep(deadline)))
            .or_else(|| hindrance::of_files(self.withheld, &run, has_failed));
        if let Some(reason) = hindrance {
            answer = answer.hindered(reason);
        }
        self.keep(run, &mut answer, &mut seen).await?;
        self.vouch_for(answer, &syntax).await
    }

    pub async fn script(&self, on: Role, script: &Template, deadline: Duration) -> Result<Answer> {
        if let Some(reason) = self.abilities.lacks(Need::Node) {
            return Ok(Answer::lacking(reason));
        }
        let machine = self.nodes.machine(on, self.health.ground.nodes()).await?;
        let (script, what) =
            (script.fill_script(self.values), format!("for the command on {}", machine.name()));
        let prepared = Script::as_user("shell", &script, deadline).using(BEFORE_SCRIPT.as_str());
        let run = progress::waiting_for(&what, machine.execute(&prepared, &mut |_| Ok(()))).await?;
        let mut answer = command_answer::answer(&run, &Syntax::default(), &[], false);
        answer.failure = answer.failure.map(|why| format!("the command on {} failed: {why}", run.place));
        self.keep(run, &mut answer, &mut Seen::default()).await?;
        self.vouch_for(answer, &Syntax::of(&script)).await
    }

    pub async fn output_of_jobs(&self) -> Result<Option<ActionRecord>> {
        if !self.line.as_ref().is_some_and(|line| line.has_jobs) {
            return Ok(None);
        }
        let Some(run) = self.health.ground.shell_home().shell().output_of_jobs().await? else {
            return Ok(None);
        };
        let (command, mut answer) =
            (run.command.clone(), command_answer::answer(&run, &Syntax::default(), &[], true));
        self.keep(run, &mut answer, &mut Seen::default()).await?;
        Ok(Some(ActionRecord { command, lines: answer.lines, ..ActionRecord::default() }))
    }

    /// Takes in what jobs have done meanwhile, and closes the way to the relay.
    pub async fn hang_up(&mut self) -> Result<()> {
        let Some(OpenLine { mut relay, port, .. }) = self.line.take() else { return Ok(()) };
        if let Some(port) = port {
            self.health.ground.shell_home().shell().machine().withdraw(relay.port, port).await;
        }
        std::iter::from_fn(|| relay.seen.try_recv().ok())
            .try_for_each(|exchange| self.request_log.take(&exchange, &mut Seen::default()))
    }

    async fn open(&self) -> Result<OpenLine> {
        let home = self.health.ground.shell_home();
        if home.open(self.release).await? {
            terminal::warn("the lab's shell had ended, so the variables and jobs of earlier steps are gone");
        }
        let mut roots_home = None;
        if let Some(assets) = self.assets {
            roots_home = Some(home.shell().provide(assets).await?).filter(|_| assets.is_roots_home);
        }
        let relay = Relay::start(self.health.cluster, self.map.clone()).await?;
        Ok(OpenLine {
            port: home.shell().machine().expose(relay.port).await.ok(),
            relay,
            has_jobs: false,
            roots_home,
        })
    }

    /// The folder that stands for `/root`, in a scenario. It opens the shell.
    pub async fn roots_home(&mut self) -> Result<Option<WorkFolder>> {
        if self.line.is_none() {
            self.line = Some(self.open().await?);
        }
        Ok(self.line.as_ref().and_then(|line| line.roots_home.clone()))
    }

    /// Each object is on record as soon as it is made, so that no kill hides it.
    async fn run(&mut self, mut input: Input, deadline: Duration, is_probe: bool) -> Result<(Ended, Seen)> {
        let line = match self.line.take() {
            Some(line) => line,
            None => self.open().await?,
        };
        let line = self.line.insert(line);
        line.relay.take_accesses();
        let directions = line
            .port
            .map(|port| line.relay.directions(port) + if is_probe { " probe" } else { "" })
            .unwrap_or_default();
        let files = line.port.map(|port| line.relay.files_url(port)).filter(|_| !self.map.0.is_empty());
        if let (Some(files), Input::Command(text) | Input::Serve(text)) = (&files, &mut input) {
            *text = self.map.redirect(text, files);
        }
        let roots_home = line.roots_home.clone().filter(WorkFolder::can_replace_roots_home);
        if let (Some(folder), Input::Command(text) | Input::Serve(text)) = (&roots_home, &mut input) {
            *text = folder.put_in(text);
        }
        let shell = self.health.ground.shell_home().shell();
        let (mut running, mut seen) =
            (std::pin::pin!(shell.run(&input, deadline, &directions)), Seen::default());
        let mut ended = loop {
            tokio::select! {
                biased;
                Some(exchange) = line.relay.seen.recv() => self.request_log.take(&exchange, &mut seen)?,
                ended = &mut running => break ended?,
                // A command that waits on a dead server would use up its whole deadline.
                () = tokio::time::sleep(PULSE) => self.health.ground.check_servers()?,
            }
        };
        line.has_jobs = ended.has_jobs;
        seen.accesses = line.relay.take_accesses();
        if let Some(files) = &files {
            [&mut ended.run.stdout, &mut ended.run.stderr]
                .into_iter()
                .chain(ended.kubectl_runs.iter_mut().flat_map(|run| &mut run.arguments))
                .for_each(|text| *text = self.map.restore(text, files));
        }
        if let Some(folder) = &roots_home {
            [&mut ended.run.stdout, &mut ended.run.stderr]
                .into_iter()
                .for_each(|text| *text = folder.take_out(text));
        }
        Ok((ended, seen))
    }

    /// Journals a command, once any Secret that it may have printed can be masked.
    async fn keep(&self, mut run: CommandRun, answer: &mut Answer, seen: &mut Seen) -> Result<()> {
        self.request_log.learn_unseen_secrets(&run.command, seen).await;
        let printed = secrets::printed_values(&run.command, &run.stdout);
        seen.secret_values |= !printed.is_empty();
        self.secret_store.secrets.learn(printed);
        self.secret_store.save()?;
        answer.run = Some(run.clone());
        answer.made = std::mem::take(&mut seen.made);
        answer.reveals_secrets = seen.secret_values;
        if seen.secret_values {
            let shown = answer
                .lines
                .iter_mut()
                .filter_map(|line| if let Line::Output(text) = line { Some(text) } else { None });
            shown
                .chain([&mut run.stdout])
                .for_each(|text| *text = self.secret_store.secrets.mask_revealed(text));
        }
        self.request_log.recorder.record(Entry::Command(run))
    }

    /// Makes sure that what a command met was the server, and works out what its trouble means for later ones.
    async fn vouch_for(&self, mut answer: Answer, syntax: &Syntax) -> Result<Answer> {
        self.health.ground.check_servers()?;
        let is_troubled = answer.doubt.is_some() || answer.parts.is_empty();
        let asks_the_server =
            syntax.calls.iter().any(|call| ["kubectl", "helm", "curl"].contains(&&*call.program));
        if is_troubled
            && let Some(outage) = self.health.outage().await?
            && (asks_the_server || answer.parts.is_empty())
        {
            answer = answer.voided(outage);
        }
        if answer.failure.is_some() && !syntax.only_reads() && asks_the_server {
            answer.casts = Shadow::Doubt("an earlier command of the step failed".to_owned());
        }
        Ok(answer)
    }
}

/// What follows a command that would have changed something is not the situation that the text speaks of.
pub fn skipped(reason: Reason, syntax: &Syntax) -> Answer {
    let why = reason.detail.clone();
    let after = format!("an earlier command of the step did not run: {why}");
    Answer {
        casts: if syntax.only_reads() { Shadow::Doubt(after) } else { Shadow::Void(after) },
        reason: Some(reason),
        ..Answer::not_measured(why)
    }
}

/// Without its arguments, which may hold a Secret's value: that can be masked only once the Secret exists.
fn awaited(command: &str, deadline: Duration) -> String {
    let first_line = command.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
    let words =
        first_line.split_whitespace().take(2).take_while(|word| word.chars().all(char::is_alphabetic));
    match words.collect::<Vec<_>>().join(" ").as_str() {
        "" => format!("up to {} s for a command", deadline.as_secs()),
        start => format!("up to {} s for `{start} …`", deadline.as_secs()),
    }
}
