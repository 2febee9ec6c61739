use anyhow::{Result, bail};

use super::{Common, status, trust, up_flags::UpFlags};
use crate::{
    error::Failure,
    exercise::Exercise,
    files,
    lab::{
        Folder, Lab, Stage, State,
        journal::{Entry, RunHeading},
    },
    provider::{Provider, Site, ssh::Phase},
    runner::Runner,
    terminal,
};

/// Bring a lab up, or resume one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl up --topology pair")]
pub struct Args {
    #[command(flatten)]
    flags: UpFlags,
    /// Stop after this phase of an ssh topology, to do the rest by hand
    #[arg(long, value_name = "PHASE", conflicts_with_all = ["kubeconfig", "adopt"])]
    until: Option<Phase>,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let folder = common.folder()?;
        let lock = (!common.dry_run).then(|| folder.lock()).transpose()?;
        let (state, is_new) = match folder.state()?.filter(|state| state.stage != Stage::Down) {
            Some(state) => (self.flags.resumed_state(state, &folder, common)?, false),
            None => (self.flags.new_state(common)?, true),
        };
        if self.until.is_some() && !matches!(state.site, Site::Ssh(_)) {
            bail!(
                Failure::usage("only an ssh topology has phases")
                    .hint("add `--topology`, or leave out `--until`")
            );
        }
        let (exercise, _) = common.exercise(&state)?;
        if common.trust && !common.dry_run {
            trust::require(&exercise, &state.site, common).await?;
        }
        let until = self.until.unwrap_or(Phase::Ready);
        let mut lab = match lock {
            None => return common.print_plan(&plan(&folder, state, &exercise, until, common).await?),
            Some(lock) if is_new => Lab::create(folder, state, lock)?,
            Some(lock) => Lab::resume(folder, state, lock)?,
        };
        bring_up(&mut lab, &exercise, until, common).await?;
        status::print(&lab, common, None)?;
        terminal::hint(match lab.state.stage {
            Stage::Ready => format!("{} goes on with the exercise", lab.folder.command("step next")),
            _ => format!(
                "{} finishes the cluster; if you build it yourself, use {}",
                lab.folder.command("up"),
                lab.folder.command("up --adopt")
            ),
        });
        Ok(())
    }
}

pub async fn plan(
    folder: &Folder,
    state: State,
    exercise: &Exercise,
    until: Phase,
    common: &Common,
) -> Result<Vec<String>> {
    let mut lab = Lab::imagined(folder.clone(), state);
    match lab.provider(common.offline)? {
        Provider::Local(plane) => plane.plan_up(),
        Provider::Ssh(hosts) => hosts.plan_up(until).await,
        Provider::Existing(_) => {
            if lab.state.stage != Stage::Ready {
                admit(&mut lab, exercise, common).await?;
            }
            Ok(vec![format!(
                "use the cluster of {}, which meets the exercise's preconditions",
                lab.state.site.label()
            )])
        }
    }
}

/// Takes a lab from wherever it stands to the end of `until`.
pub async fn bring_up(lab: &mut Lab, exercise: &Exercise, until: Phase, common: &Common) -> Result<()> {
    lab.save()?;
    let was_ready = lab.state.stage == Stage::Ready;
    let started = async {
        match lab.provider(common.offline)? {
            Provider::Local(plane) => plane.up().await?,
            Provider::Ssh(hosts) => hosts.up(until).await?,
            Provider::Existing(existing) => existing.export_kubeconfig()?,
        }
        if was_ready && lab.state.site.is_borrowed() {
            common.runner(lab).await?;
        } else if !was_ready && until == Phase::Ready {
            admit(lab, exercise, common).await?;
            lab.journal.append(run_started(lab, exercise))?;
            lab.state.stage = Stage::Ready;
            lab.save()?;
        }
        anyhow::Ok(())
    };
    let started = started.await;
    if started.is_err() && !was_ready {
        // The first error is the one to report. If this fails too, `teardown` still has the state.
        let _ = abandon_if_harmless(lab, common).await;
    }
    started
}

/// Learns which cluster this is, and refuses one that does not suit the exercise.
async fn admit(lab: &mut Lab, exercise: &Exercise, common: &Common) -> Result<()> {
    let (server, uid) = Runner::connect(lab, Default::default(), common.limits()).await?.identity().await?;
    lab.journal.set_server(Some(server.clone()));
    (lab.state.server, lab.state.cluster_uid) = (Some(server), Some(uid));
    if lab.state.site.is_borrowed() {
        let mut runner =
            Runner::connect(lab, exercise.values(&lab.state.variables)?, common.limits()).await?;
        runner.check_preconditions(exercise).await?;
        runner.check_names_are_free(exercise).await?;
    }
    Ok(())
}

pub fn run_started(lab: &Lab, exercise: &Exercise) -> Entry {
    Entry::RunStarted(RunHeading {
        exercise: exercise.name.clone(),
        title: exercise.title.clone(),
        topology: lab.state.site.label(),
        steps: exercise.steps.len(),
    })
}

/// A failed start that left nothing worth resuming must not stand in the way of a different `up`.
async fn abandon_if_harmless(lab: &mut Lab, common: &Common) -> Result<()> {
    match lab.provider(common.offline) {
        Ok(Provider::Ssh(hosts)) if hosts.has_changed_anything()? => return Ok(()),
        Ok(Provider::Ssh(hosts)) => hosts.disconnect().await?,
        Ok(Provider::Local(plane)) => plane.teardown().await?,
        Ok(Provider::Existing(_)) | Err(_) => {}
    }
    files::remove_dir(&lab.workspace(common.offline).private_dir)?;
    lab.state.stage = Stage::Down;
    lab.save()
}
