//! The lab's shell: one bash that outlives each labctl command, so that its state and jobs carry on.
//!
//! It runs on the control plane if the lab has a login there, and otherwise on this computer.
//! Short scripts control it through files in its folder, the same way in both places.

use std::{
    path::PathBuf,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use tokio::io::AsyncWriteExt;

use crate::{
    base::{error::Failure, release::Release, text::shell_word},
    model::journal::{CommandRun, MAX_STREAM_BYTES},
    provider::{Provider, Workspace, hosts::Hosts, local},
};

/// The time that a controlling script gets for its own work.
const OVERHEAD: Duration = Duration::from_secs(60);

/// Leaves room in a captured stream for the line that precedes a command's output.
const OUTPUT_LIMIT: usize = MAX_STREAM_BYTES - 1024;

const HERE: &str = "this computer";

pub struct Shell<'a> {
    hosts: Option<&'a Hosts>,
    workspace: Workspace,
}

/// A command's end.
pub struct Ended {
    pub run: CommandRun,
    /// It ended the shell, and a new one took over.
    pub lost_shell: bool,
    /// A program that it called, and that does not run on this computer.
    pub refused: Option<String>,
}

#[derive(Deserialize)]
struct Header {
    exit: Option<i32>,
    replaced: bool,
    refused: Option<String>,
}

impl<'a> Shell<'a> {
    pub fn of(provider: &'a Provider, workspace: Workspace) -> Self {
        let hosts = if let Provider::Ssh(hosts) = provider { Some(hosts) } else { None };
        Self { hosts, workspace }
    }

    /// Starts the shell unless it runs. True if an earlier one was lost, as in a restart.
    pub async fn open(&self, provider: &Provider, server: Option<Release>) -> Result<bool> {
        let kubectl = match provider {
            Provider::Local(plane) => plane.kubectl().await?,
            Provider::Existing(_) => local::kubectl_for(server, self.workspace.offline).await?,
            Provider::Ssh(hosts) => hosts.lend_key().await.map(|()| PathBuf::new())?,
        };
        let kubeconfig = self.workspace.kubeconfig();
        let variables = [
            ("KEEPER", include_str!("keeper.sh")),
            ("RC", include_str!("rc.sh")),
            ("KUBECTL", &kubectl.to_string_lossy()),
            ("LAB_KUBECONFIG", &kubeconfig.to_string_lossy()),
        ];
        Ok(!self.control(include_str!("open.sh"), &variables, Duration::ZERO).await?.stdout.is_empty())
    }

    /// The commands of a script, each with the comments before it.
    pub async fn split(&self, script: &str) -> Result<Vec<String>> {
        let ends = self.control(include_str!("split.sh"), &[("TEXT", script)], Duration::ZERO).await?.stdout;
        let ends: Vec<usize> = ends.lines().map(str::parse).collect::<Result<_, _>>()?;
        let mut commands = vec![String::new(); ends.len() + 1];
        for (index, line) in script.lines().enumerate() {
            commands[ends.partition_point(|end| *end <= index)] += &format!("{line}\n");
        }
        let commands = commands.iter().filter(|command| !command.trim().is_empty());
        Ok(commands.map(|command| command.trim_matches('\n').to_owned()).collect())
    }

    pub async fn run(&self, command: &str, patience: Duration) -> Result<Ended> {
        let seconds = patience.as_secs().to_string();
        let variables = [("COMMAND", command), ("SECONDS_ALLOWED", &seconds)];
        let run = self
            .control(concat!(include_str!("stop.sh"), include_str!("run.sh")), &variables, patience)
            .await?;
        let (header, stdout) = run.stdout.split_once('\n').unwrap_or_default();
        let header: Header = serde_json::from_str(header).context("the lab's shell gave no report")?;
        let run =
            CommandRun { command: command.to_owned(), stdout: stdout.to_owned(), exit: header.exit, ..run };
        Ok(Ended {
            run: CommandRun { truncated: run.stdout.len().max(run.stderr.len()) >= OUTPUT_LIMIT, ..run },
            lost_shell: header.replaced,
            refused: header.refused,
        })
    }

    /// What background jobs have printed since it was last asked, if anything.
    pub async fn output_of_jobs(&self) -> Result<Option<CommandRun>> {
        let run = self.control(include_str!("jobs.sh"), &[], Duration::ZERO).await?;
        let has_output = !run.stdout.is_empty() || !run.stderr.is_empty();
        Ok(has_output.then(|| CommandRun { command: "# from background jobs".to_owned(), ..run }))
    }

    /// When the last command began, and its standard output. It is stopped if it still runs.
    pub async fn last_output(&self) -> Result<Option<(Instant, String)>> {
        let script = concat!(include_str!("stop.sh"), include_str!("last.sh"));
        let printed = self.control(script, &[], Duration::ZERO).await?.stdout;
        let Some((age, stdout)) = printed.split_once('\n') else { return Ok(None) };
        let began = Instant::now().checked_sub(Duration::from_secs(age.parse()?));
        Ok(began.map(|began| (began, stdout.to_owned())))
    }

    /// Whether a login to `host` would lead away from where the shell runs.
    pub fn is_elsewhere(&self, host: &str) -> bool {
        self.hosts
            .is_some_and(|hosts| hosts.host_of(host, &[host]).as_deref() != Some(hosts.control_plane_name()))
    }

    /// Ends the shell and its jobs, and removes its files. There need not be one.
    pub async fn close(&self) -> Result<()> {
        match self.hosts {
            Some(hosts) => hosts.close_shell().await,
            None if !self.folder_here().exists() => Ok(()),
            None => self.control(include_str!("close.sh"), &[], Duration::ZERO).await.map(drop),
        }
    }

    fn folder_here(&self) -> PathBuf {
        self.workspace.private_dir.join("shell")
    }

    async fn control(&self, body: &str, variables: &[(&str, &str)], extra: Duration) -> Result<CommandRun> {
        let (id, deadline) = (&self.workspace.id, OVERHEAD + extra);
        let run = match self.hosts {
            Some(hosts) => {
                let script = assemble(id, &folder_on_node(id), true, variables, body);
                hosts.run(hosts.control_plane_name(), &script, deadline).await?
            }
            None => {
                let script = assemble(id, &self.folder_here().to_string_lossy(), false, variables, body);
                let ran = tokio::time::timeout(deadline, run_here(&script)).await;
                ran.context("the lab's shell does not answer")?.context("cannot run bash")?
            }
        };
        if run.exit != Some(0) {
            let failure = format!("cannot use the lab's shell on {}: {}", run.place, run.stderr.trim());
            bail!(
                Failure::unavailable(failure).hint("run the same command again, or `reset` for a new shell")
            );
        }
        Ok(run)
    }
}

/// From the user's home folder.
pub fn folder_on_node(lab_id: &str) -> String {
    format!(".labctl-{lab_id}")
}

pub fn closing_on_node(lab_id: &str) -> String {
    assemble(lab_id, &folder_on_node(lab_id), true, &[], include_str!("close.sh"))
}

fn assemble(lab_id: &str, folder: &str, on_node: bool, variables: &[(&str, &str)], body: &str) -> String {
    let limit = OUTPUT_LIMIT.to_string();
    let common = [
        ("LAB_ID", lab_id),
        ("FOLDER", folder),
        ("ON_NODE", if on_node { "1" } else { "" }),
        ("LIMIT", &limit),
    ];
    let assignments =
        common.iter().chain(variables).map(|(name, value)| format!("{name}={}\n", shell_word(value)));
    assignments.chain([include_str!("common.sh").to_owned(), body.to_owned()]).collect()
}

async fn run_here(script: &str) -> std::io::Result<CommandRun> {
    let started = Instant::now();
    let mut bash = tokio::process::Command::new("bash");
    // The script goes through a pipe, since arguments are there for anyone to read.
    // It outlives a labctl that is killed, to keep the deadline.
    bash.args(["-c", r#"eval "$(cat)""#]).env_remove("BASH_ENV");
    let mut bash = bash.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = bash.stdin.take() {
        stdin.write_all(script.as_bytes()).await?;
    }
    let output = bash.wait_with_output().await?;
    Ok(CommandRun {
        place: HERE.to_owned(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        exit: output.status.code(),
        millis: started.elapsed().as_millis() as u64,
        ..CommandRun::default()
    })
}
