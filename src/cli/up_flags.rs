//! The flags that say which lab to bring up, and how they meet a lab that is there already.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Common;
use crate::{
    base::{
        error::{Failure, Kind},
        input::Source,
        release::Release,
        text,
    },
    lab::{Stage, State},
    model::topology::Topology,
    provider::{
        Site, existing, hosts, local,
        topology::{self, ProviderKind},
    },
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
        let source = topology::find(self.topology.as_deref().unwrap_or(topology::DEFAULT))?;
        Ok(State {
            id: text::random_hex::<4>()?,
            stage: Stage::Starting,
            site: self.site(source, common)?,
            exercise: crate::load::reference(
                self.exercise.as_deref().unwrap_or(crate::load::default_name()),
            )?,
            variables: common.variables(&Default::default()),
            server: None,
            cluster_uid: None,
            disposable: false,
        })
    }

    fn site(&self, topology: Source, common: &Common) -> Result<Site> {
        if let Some(file) = &self.kubeconfig {
            return Ok(Site::Existing(existing::Site::resolve(file, self.context.as_deref())?));
        }
        let parsed = Topology::parse(&topology)?;
        let kubernetes = self.kubernetes.or(parsed.kubernetes).unwrap_or(Release::DEFAULT);
        Ok(match *parsed.provider {
            ProviderKind::Local if self.adopt => {
                let failure = Failure::usage("`--adopt` needs a topology of ssh hosts");
                bail!(failure.hint("add `--topology`, or use `--kubeconfig` for any other cluster"))
            }
            ProviderKind::Ssh if self.bin_dir.is_some() => {
                bail!(
                    Failure::usage("`--bin-dir` is for local labs")
                        .hint("hosts install Kubernetes from packages")
                )
            }
            ProviderKind::Local => {
                let bin_dir = self.bin_dir.as_ref().map(std::path::absolute).transpose()?;
                Site::Local(local::Site { topology, kubernetes, bin_dir })
            }
            ProviderKind::Ssh => {
                let (ssh_config, ssh_user) = (common.ssh_config.clone(), common.ssh_user.clone());
                Site::Ssh(hosts::Site { topology, kubernetes, adopted: self.adopt, ssh_config, ssh_user })
            }
        })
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
        let asked_topology = self.topology.as_deref().map(topology::find).transpose()?;
        asked_topology.as_ref().map(Topology::parse).transpose()?;
        let elsewhere = match (&self.kubeconfig, &asked_topology) {
            (Some(file), _) => {
                state.site != Site::Existing(existing::Site::resolve(file, self.context.as_deref())?)
            }
            (None, Some(asked)) => !state.site.topology().is_some_and(|known| has_same_nodes(known, asked)),
            (None, None) => false,
        };
        if elsewhere {
            bail!(conflict(format!("is already on {}", state.site.label())));
        }
        let running = state.server.as_deref().and_then(Release::of_server);
        match (&mut state.site, self.kubernetes) {
            (
                Site::Local(local::Site { kubernetes, .. }) | Site::Ssh(hosts::Site { kubernetes, .. }),
                Some(asked),
            ) if asked != *kubernetes && !asked.covers(running.unwrap_or(*kubernetes)) => {
                bail!(conflict(format!("runs Kubernetes {}", running.unwrap_or(*kubernetes))))
            }
            (Site::Local(site), _) if self.bin_dir.is_some() => {
                site.bin_dir = self.bin_dir.as_ref().map(std::path::absolute).transpose()?;
            }
            // The user finished by hand what `--until` left.
            (Site::Ssh(site), _) if self.adopt && (site.adopted || state.stage == Stage::Starting) => {
                site.adopted = true
            }
            _ if self.adopt => bail!(conflict("has a cluster of its own".to_owned())),
            _ => {}
        }
        if refresh_topology(&mut state.site, asked_topology) && state.stage == Stage::Ready {
            terminal::warn(
                "the topology file has changed; settings of the cluster itself apply to the next lab",
            );
        }
        common.override_ssh(&mut state.site);
        state.variables = common.variables(&state.variables);
        Ok(state)
    }
}

fn has_same_nodes(a: &Source, b: &Source) -> bool {
    let nodes = |source: &Source| {
        let topology = Topology::parse(source).ok()?;
        let node =
            |node: &topology::Node| (node.name.value.clone(), node.role, node.address.as_deref().cloned());
        Some((*topology.provider, topology.nodes.iter().map(node).collect::<Vec<_>>()))
    };
    nodes(a) == nodes(b)
}

/// Takes up an edited topology file, so that a wrong hook or mirror can be corrected. True if it changed.
/// A file that is gone, broken or about other nodes leaves the lab with the text that it remembers.
pub fn refresh_topology(site: &mut Site, asked: Option<Source>) -> bool {
    let (Site::Local(local::Site { topology, .. }) | Site::Ssh(hosts::Site { topology, .. })) = site else {
        return false;
    };
    let newer = asked.or_else(|| topology::find(&topology.name).ok());
    let newer = newer.filter(|newer| newer.text != topology.text && has_same_nodes(topology, newer));
    newer.map(|newer| *topology = newer).is_some()
}
