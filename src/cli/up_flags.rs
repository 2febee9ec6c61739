//! The flags that say which lab to bring up, and how they meet a lab that is there already.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Common;
use crate::{
    base::{
        error::{Failure, Kind},
        release::Release,
        text,
    },
    lab::{Stage, State},
    provider::{Resumed, Site, Standing, Wishes},
    store::Folder,
    ui::terminal,
};

#[derive(Clone, Default, clap::Args)]
pub struct UpFlags {
    /// local, pair, solo, or a topology file [default: local]
    #[arg(long, value_name = "NAME|FILE")]
    pub topology: Option<String>,
    /// A shipped exercise, or the path of one; `labctl list` names them
    #[arg(long, value_name = "NAME|PATH")]
    pub exercise: Option<String>,
    /// The release, such as 1.34 or 1.34.3 [default: the topology's]
    #[arg(long, value_name = "VERSION")]
    pub kubernetes: Option<Release>,
    /// A folder with etcd and the Kubernetes servers, for a local lab to use in place of downloads
    #[arg(long, value_name = "DIR")]
    pub bin_dir: Option<PathBuf>,
    /// Use the cluster that you built by hand on the topology's hosts
    #[arg(long, conflicts_with_all = ["kubernetes", "bin_dir"])]
    pub adopt: bool,
    /// Use a cluster that exists already
    #[arg(long, value_name = "FILE", conflicts_with_all = ["topology", "kubernetes", "bin_dir", "adopt"])]
    pub kubeconfig: Option<PathBuf>,
    /// The context in that kubeconfig [default: its current one]
    #[arg(long, value_name = "NAME", requires = "kubeconfig")]
    pub context: Option<String>,
}

impl UpFlags {
    /// The state of a new lab.
    pub fn new_state(&self, common: &Common) -> Result<State> {
        Ok(State {
            id: text::random_hex::<4>()?,
            stage: Stage::Starting,
            site: Site::new(&self.wishes(common))?,
            exercise: crate::load::reference(
                self.exercise.as_deref().unwrap_or(crate::load::default_name()),
            )?,
            variables: common.variables(&Default::default()),
            server: None,
            cluster_uid: None,
            disposable: false,
        })
    }

    fn wishes(&self, common: &Common) -> Wishes {
        let Self { topology, kubernetes, bin_dir, adopt, kubeconfig, context, .. } = self.clone();
        let (ssh_config, ssh_user) = (common.ssh_config.clone(), common.ssh_user.clone());
        Wishes { topology, kubernetes, bin_dir, adopt, kubeconfig, context, ssh_config, ssh_user }
    }

    /// The state of a lab that `up` resumes. Flags may repeat what it was started with, but not contradict it.
    pub fn resumed_state(&self, mut state: State, folder: &Folder, common: &Common) -> Result<State> {
        let conflict = |what: String| {
            let failure = Failure::usage(format!("the lab `{}` {what}", folder.name));
            failure.hint(format!(
                "end it with {}, or start another with `--lab NAME`",
                folder.command("teardown")
            ))
        };
        if state.stage == Stage::Stopping {
            bail!(Failure { kind: Kind::Unavailable, ..conflict("is half torn down".to_owned()) });
        }
        if self
            .exercise
            .as_deref()
            .map(crate::load::reference)
            .transpose()?
            .is_some_and(|asked| asked != state.exercise)
        {
            let failure = conflict(format!("runs the exercise {}", state.exercise));
            bail!(failure.hint(format!("{} switches the exercise", folder.command("reset --exercise NAME"))));
        }
        let running = state.server.as_deref().and_then(Release::of_server);
        match state
            .site
            .resume(&self.wishes(common), Standing { running, is_starting: state.stage == Stage::Starting })?
        {
            Resumed::Conflict(what) => bail!(conflict(what)),
            Resumed::Agreed { topology_changed: true } if state.stage == Stage::Ready => terminal::warn(
                "the topology file has changed; settings of the cluster itself apply to the next lab",
            ),
            Resumed::Agreed { .. } => {}
        }
        state.variables = common.variables(&state.variables);
        Ok(state)
    }
}
