//! The user's own commands that create and destroy the guests.

use std::{
    fs::File,
    io::Read,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use futures::future::join_all;

use crate::{
    base::files,
    machine::{
        script::{Event, Script, Stream},
        ssh::{self, Cause, Target},
    },
    model::{
        journal::{CommandRun, Entry},
        topology::Hook,
    },
    provider::hosts::{Hosts, record::Guests, transcript::Transcript},
    ui::progress::Line,
};

const DEADLINE: Duration = Duration::from_secs(60 * 60);

/// The create hook, unless it has run and its guests are still there.
pub async fn due(hosts: &Hosts) -> Result<Option<&Hook>> {
    let Some(hook) = hosts.create_hook() else { return Ok(None) };
    if hosts.record()?.guests != Guests::Created {
        return Ok(Some(hook));
    }
    let opened = join_all(hosts.hosts.iter().map(|host| host.link.open()));
    for opened in crate::ui::progress::waiting_for("for the guests that the hook created", opened).await {
        if opened?.is_err_and(|refusal| refusal.cause == Cause::Network) {
            return Ok(Some(hook));
        }
    }
    Ok(None)
}

pub async fn create(hosts: &Hosts, hook: &Hook) -> Result<()> {
    hosts.update_record(|record| (record.guests, record.key_works) = (Guests::Creating, false))?;
    run(hosts, "the create hook", hook).await?;
    hosts.update_record(|record| record.guests = Guests::Created)
}

pub fn describe(name: &str, hook: &Hook) -> String {
    let place = hook.host.as_ref().map_or("this computer", |host| host.as_str());
    format!("run {name} on {place}: {}", hook.run.trim())
}

pub async fn run(hosts: &Hosts, name: &str, hook: &Hook) -> Result<()> {
    let line = Line::new(hook.host.as_ref().map_or("hooks", |host| host.as_str()));
    line.say(format!("running {name}"));
    let Some(host) = &hook.host else { return run_here(hosts, name, hook, &line).await };
    let target =
        Target { host: host.value.clone(), config: hosts.site.ssh_config.clone(), ..Target::default() };
    let script = Script::as_user(name, include_str!("hooks.sh"), DEADLINE).set("HOOK", &hook.run);
    hosts.host(host, target, false)?.perform(&script, &line).await.map(drop)
}

/// Like a script on a host, the hook runs to its end when labctl does not.
async fn run_here(hosts: &Hosts, name: &str, hook: &Hook, line: &Line) -> Result<()> {
    let workspace = &hosts.workspace;
    let file = |extension: &str| workspace.private_dir.join("hook").with_extension(extension);
    let turn = ssh::take_turn(&file("lock"), "for the hook that an earlier command left running").await?;
    files::write_private(&file("sh"), &hook.run)?;
    let mut bash = ssh::holding(&turn, &file("out"))?;
    bash.args(["bash", "-e"]).arg(file("sh"));
    if let Some(folder) = hosts.topology_folder().filter(|folder| Path::is_dir(folder)) {
        bash.current_dir(folder);
    }
    let started = Instant::now();
    let mut child = bash.spawn().with_context(|| format!("cannot start {name}"))?;

    let mut transcript = Transcript::begin("localhost", name, line, Some(&workspace.logs_dir))?;
    let (mut output, mut stream) = (File::open(file("out"))?, Stream::unframed());
    let exit = loop {
        let ended = tokio::time::timeout(Duration::from_millis(100), child.wait()).await.ok().transpose()?;
        let mut bytes = Vec::new();
        output.read_to_end(&mut bytes)?;
        stream.feed(&bytes).into_iter().try_for_each(|event| transcript.add(event))?;
        line.tick(format!("{name}: {}", transcript.last_line()));
        if let Some(status) = ended {
            break Some(status.code().unwrap_or(128));
        }
        if started.elapsed() > DEADLINE {
            ssh::end_group(child).await;
            break None;
        }
    };
    let stdout = stream.text();
    stream.feed(b"\n").into_iter().try_for_each(|event: Event| transcript.add(event))?;
    std::fs::remove_file(file("out"))?;
    workspace.journal.append(Entry::Command(CommandRun {
        place: "localhost".to_owned(),
        command: hook.run.clone(),
        stdout,
        exit,
        truncated: stream.truncated,
        millis: started.elapsed().as_millis() as u64,
        ..CommandRun::default()
    }))?;
    if exit != Some(0) {
        bail!(transcript.failure(exit, DEADLINE));
    }
    Ok(())
}
