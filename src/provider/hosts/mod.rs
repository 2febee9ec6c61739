//! A stock kubeadm cluster on Debian-family hosts, built over ssh.

mod adopt;
mod host;
mod lab_key;
mod link;
mod phases;
mod record;
mod script;
mod settings;
mod teardown;
mod transcript;
mod tunnel;

use std::{
    io::IsTerminal,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use self::phases::Phase;
use self::{
    host::Host,
    link::{HostKeys, Link, Sockets, Target},
    record::Guests,
    script::Script,
    settings::{RELEASES, Settings},
};
use super::Workspace;
use crate::{
    base::{
        error::{Failure, suggest},
        files,
        input::Source,
        release::Release,
        text,
    },
    model::{
        journal::CommandRun,
        topology::{Hook, Node, Role, Topology},
    },
    provider::topology,
    store::Journal,
    ui::progress::Line,
};

/// Deadlines for a script that only reads or writes a few files, and for one that installs or waits.
const BRIEF: Duration = Duration::from_secs(3 * 60);
const LONG: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// Its name is the file's absolute path, or a shipped topology's name.
    pub topology: Source,
    pub kubernetes: Release,
    /// The user built the cluster, so labctl only uses it.
    pub adopted: bool,
    pub ssh_config: Option<PathBuf>,
    pub ssh_user: Option<String>,
}

pub struct Hosts {
    site: Site,
    topology: Topology,
    workspace: Workspace,
    sockets: Sockets,
    /// A dry run, which has connections of its own and stores nothing.
    rehearsing: bool,
    /// In the order of the topology's nodes.
    hosts: Vec<Host>,
    control_plane: usize,
}

impl Hosts {
    pub fn new(site: &Site, workspace: Workspace) -> Result<Self> {
        let sockets = Sockets::of_lab(&workspace.id);
        Self::assemble(site, workspace, sockets, false)
    }

    /// What `up` would do, a line each. It refuses what `up` would, and changes nothing.
    pub async fn plan_up(&self, until: Phase) -> Result<Vec<String>> {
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

    /// Runs a bash script on a host as the lab's user. Only a lost connection is an error.
    /// The caller decides what of it goes into the journal.
    pub async fn run(&self, host: &str, script: &str, deadline: Duration) -> Result<CommandRun> {
        self.named(host)?.execute(&Script::as_user("shell", script, deadline), |_| Ok(())).await
    }

    /// The `ssh` command that logs in to a host, or runs `words` there.
    /// One word is a command line for the login shell; several are a program and its arguments.
    pub async fn login(&self, host: &str, words: &[String]) -> Result<std::process::Command> {
        let interactive = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
        let mut ssh = self.named(host)?.link.login(interactive).await?;
        match words {
            [line] => ssh.arg(line),
            _ => ssh.args(words.iter().map(|word| text::shell_word(word))),
        };
        Ok(ssh)
    }

    /// Closes the connections, and leaves the hosts as they are.
    pub async fn disconnect(&self) -> Result<()> {
        self.hosts.iter().for_each(|host| host.link.doubt());
        self.sockets.close_all().await
    }

    fn assemble(site: &Site, workspace: Workspace, sockets: Sockets, rehearsing: bool) -> Result<Self> {
        let topology = Topology::parse(&site.topology)?;
        if !site.adopted && !RELEASES.contains(&site.kubernetes.minor) {
            let failure =
                Failure::usage(format!("labctl cannot install Kubernetes {} on hosts", site.kubernetes));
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
        Settings { topology: &self.topology, release: self.site.kubernetes }
    }

    /// An adopted cluster has none, unless it stands on guests that this lab created.
    fn hooks(&self) -> Option<&topology::Hooks> {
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
        Path::new(&self.site.topology.name).parent().filter(|folder| folder.is_absolute())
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
