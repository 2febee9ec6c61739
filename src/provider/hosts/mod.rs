//! A stock kubeadm cluster on Debian-family hosts, built over ssh.

mod adopt;
mod host;
mod lab_key;

mod phases;
mod record;
mod rules;
mod settings;
mod site;
mod teardown;
mod transcript;
mod tunnel;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, bail};
use async_trait::async_trait;

pub use self::site::HostsSite;
use self::{
    host::Host,
    record::Guests,
    settings::{RELEASES, Settings},
};
use super::{Disks, Plan, Provider, Workspace};
use crate::{
    api::Cluster,
    base::{
        error::{Failure, suggest},
        files,
        release::Release,
        text,
    },
    machine::{
        Machine, Nodes, Script,
        ssh::{HostKeys, Link, Sockets, Target},
    },
    model::{
        Phase,
        topology::{Hook, Node, Role},
    },
    provider::topology::{self, Topology},
    shell::{Home, Shell},
    store::Journal,
    ui::progress::Line,
};

/// Deadlines for a script that only reads or writes a few files, and for one that installs or waits.
const BRIEF: Duration = Duration::from_secs(3 * 60);
const RESET: &str = include_str!("reset.sh");
const LONG: Duration = Duration::from_secs(30 * 60);

pub struct Hosts {
    site: HostsSite,
    topology: Topology,
    workspace: Workspace,
    sockets: Sockets,
    /// A dry run, which has connections of its own and stores nothing.
    rehearsing: bool,
    /// In the order of the topology's nodes.
    hosts: Vec<Host>,
    control_plane: usize,
}

#[async_trait(?Send)]
impl Provider for Hosts {
    async fn plan_up(&self, until: Phase) -> Result<Plan<'_>> {
        let lines = if self.workspace.dry_run { self.describe_up(until).await? } else { Vec::new() };
        Ok(Plan::default().then(lines, self.up(until)))
    }

    async fn plan_down(&self, forget: bool) -> Result<Plan<'_>> {
        if forget {
            return Ok(Plan::default().then([], self.disconnect()));
        }
        let for_good = format!(
            "if a host is gone for good, {} drops the lab",
            self.workspace.lab.command("teardown --forget")
        );
        Ok(Plan::default().then_destroying(self.plan_teardown().await?, async {
            let destroyed = self.teardown().await.map_err(|error| Failure::of(&error).hint(for_good))?;
            Ok(if destroyed { Disks::Gone } else { Disks::Kept })
        }))
    }

    async fn abandon_if_harmless(&self) -> Result<bool> {
        if self.has_changed_anything()? {
            return Ok(false);
        }
        self.disconnect().await.map(|()| true)
    }

    async fn connect(&self) -> Result<Cluster> {
        self.reconnect().await
    }

    fn shell_home(&self) -> &dyn Home {
        self
    }

    fn nodes(&self) -> Option<&dyn Nodes> {
        Some(self)
    }
}

#[async_trait(?Send)]
impl Home for Hosts {
    fn shell(&self) -> Shell<'_> {
        Shell::on_node(&self.control_plane().link, &self.workspace.id)
    }

    async fn open(&self, _server: Option<Release>) -> Result<bool> {
        self.lend_key().await?;
        self.shell().start().await
    }

    async fn close(&self) -> Result<()> {
        self.close_shell().await
    }
}

#[async_trait(?Send)]
impl Nodes for Hosts {
    fn find(&self, name: &str, addresses: &[&str]) -> Option<&dyn Machine> {
        Some(&self.named(&self.host_of(name, addresses)?).ok()?.link)
    }

    fn control_plane(&self) -> &dyn Machine {
        &self.hosts[self.control_plane].link
    }

    async fn login(&self, node: &str, words: &[String]) -> Result<std::process::Command> {
        self.named(node)?.link.login(words).await
    }
}

impl Hosts {
    pub fn new(site: &HostsSite, workspace: Workspace) -> Result<Self> {
        let sockets = Sockets::of_lab(&workspace.id);
        Self::assemble(site, workspace, sockets, false)
    }

    /// What `up` would do, a line each. It refuses what `up` would, and changes nothing.
    async fn describe_up(&self, until: Phase) -> Result<Vec<String>> {
        let workspace = Workspace { journal: Journal::read_only(PathBuf::new()), ..self.workspace.clone() };
        let rehearsal =
            Self::assemble(&self.site, workspace, Sockets::of_lab(&text::random_hex::<8>()?), true)?;
        let plan = if self.site.adopted {
            rehearsal.plan_adoption().await
        } else {
            phases::describe(&rehearsal, until).await
        };
        rehearsal.disconnect().await?;
        plan
    }

    /// Runs the phases up to and including `until`. For an adopted cluster it only connects.
    pub async fn up(&self, until: Phase) -> Result<()> {
        files::create_private_dir(&self.workspace.private_dir)?;
        if self.site.adopted { self.adopt().await } else { phases::up(self, until).await }
    }

    /// Whether `up` has run a hook or changed a host, so that `teardown` has work to do.
    pub fn has_changed_anything(&self) -> Result<bool> {
        let record = self.record()?;
        Ok(record.guests != Guests::NotCreated || !record.touched.is_empty())
    }

    /// Closes the connections, and leaves the hosts as they are.
    pub async fn disconnect(&self) -> Result<()> {
        self.hosts.iter().for_each(|host| host.link.doubt());
        self.sockets.close_all().await
    }

    fn assemble(site: &HostsSite, workspace: Workspace, sockets: Sockets, rehearsing: bool) -> Result<Self> {
        let topology = Topology::parse(&site.recipe.topology)?;
        if !site.adopted && !RELEASES.contains(&site.recipe.kubernetes.minor) {
            let failure = Failure::usage(format!(
                "labctl cannot install Kubernetes {} on hosts",
                site.recipe.kubernetes
            ));
            bail!(failure.hint(format!("choose from 1.{} to 1.{}", RELEASES.start(), RELEASES.end())));
        }
        if let Some(user) = site.ssh_user.as_ref().filter(|user| !topology::is_plain_word(user)) {
            bail!(Failure::usage(format!("`{user}` is not a user")));
        }
        let control_plane = topology.nodes.iter().take_while(|node| node.role != Role::ControlPlane).count();
        let mut this = Self {
            site: site.clone(),
            topology,
            workspace,
            sockets,
            rehearsing,
            hosts: Vec::new(),
            control_plane,
        };
        let disposable = this.create_hook().is_some() && this.destroy_hook().is_some();
        let hosts =
            this.topology.nodes.iter().map(|node| this.host(&node.name, this.target(node), disposable));
        this.hosts = hosts.collect::<Result<_>>()?;
        Ok(this)
    }

    fn target(&self, node: &Node) -> Target {
        let logins = || node.ssh.iter().chain(&self.topology.ssh);
        let host = logins().find_map(|login| login.host.as_ref()).or(node.address.as_deref());
        Target {
            host: host.cloned().unwrap_or_default(),
            user: self.site.ssh_user.clone().or_else(|| logins().find_map(|login| login.user.clone())),
            port: logins().find_map(|login| login.port),
            config: self.site.ssh_config.clone(),
        }
    }

    fn host(&self, name: &str, target: Target, disposable: bool) -> Result<Host> {
        let scratch = self.rehearsing.then(|| self.sockets.file("known_hosts.new")).transpose()?;
        let files = scratch.into_iter().chain([self.workspace.private_dir.join("known_hosts")]).collect();
        Ok(Host {
            link: Link::new(
                name,
                target,
                self.sockets.clone(),
                HostKeys { files, disposable },
                self.rehearsing,
            ),
            journal: self.workspace.journal.clone(),
            logs_dir: (!self.rehearsing).then(|| self.workspace.logs_dir.clone()),
        })
    }

    fn named(&self, name: &str) -> Result<&Host, Failure> {
        self.hosts.iter().find(|host| host.name() == name).ok_or_else(|| {
            Failure::usage(format!("the lab has no node `{name}`"))
                .hint(suggest(name, self.hosts.iter().map(Host::name)))
        })
    }

    fn control_plane(&self) -> &Host {
        &self.hosts[self.control_plane]
    }

    fn lines(&self) -> Vec<Line> {
        self.hosts.iter().map(|host| Line::new(host.name())).collect()
    }

    fn settings(&self) -> Settings<'_> {
        Settings { topology: &self.topology, release: self.site.recipe.kubernetes }
    }

    /// An adopted cluster has none, unless it stands on guests that this lab created.
    fn hooks(&self) -> Option<&crate::model::topology::Hooks> {
        let created = || self.record().is_ok_and(|record| record.guests != Guests::NotCreated);
        self.topology.hooks.as_deref().filter(|_| !self.site.adopted || created())
    }

    fn create_hook(&self) -> Option<&Hook> {
        self.hooks()?.create.as_ref()
    }

    fn destroy_hook(&self) -> Option<&Hook> {
        self.hooks()?.destroy.as_ref()
    }

    /// None for a shipped topology.
    fn topology_folder(&self) -> Option<&Path> {
        Path::new(&self.site.recipe.topology.name).parent().filter(|folder| folder.is_absolute())
    }

    /// A script with what `common.sh` and `reset.sh` need to know.
    fn root_script(
        &self,
        name: impl std::fmt::Display,
        parts: &[&str],
        deadline: Duration,
    ) -> Result<Script> {
        Ok(Script::as_root(name, parts, deadline)
            .set("LAB_ID", &self.workspace.id)
            .set("LAB_CA", self.record()?.ca.unwrap_or_default())
            .set("CRI_SOCKET", settings::CRI_SOCKET)
            .set("POD_NETWORK", settings::POD_NETWORK))
    }
}
