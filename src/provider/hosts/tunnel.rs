//! The API server, reached through the control plane's ssh connection.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    path::PathBuf,
    rc::Rc,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};

use super::fleet::Fleet;
use crate::{
    api::{Cluster, Request},
    base::{
        error::Failure,
        files::{self, Stored},
    },
    kubeadm::Access,
    machine::{BRIEF, Machine},
    provider::Workspace,
    ui::progress,
};

/// An API server that is slower than this has its connection looked at.
const QUICK_ANSWER: Duration = Duration::from_millis(1500);
/// How long a control plane may take to come back after its host has booted.
const BOOT_TIME: Duration = Duration::from_secs(240);
const USUAL_DEADLINE: Duration = Duration::from_secs(10);

/// `tunnel.json`: the two ends of the forward.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Ends {
    local_port: u16,
    host: String,
    port: u16,
}

impl Stored for Ends {
    const VERSION: u32 = 1;
}

pub struct Tunnel {
    fleet: Rc<Fleet>,
    workspace: Workspace,
}

impl Tunnel {
    pub fn new(fleet: &Rc<Fleet>, workspace: &Workspace) -> Self {
        Self { fleet: Rc::clone(fleet), workspace: workspace.clone() }
    }

    /// A client that records in the journal. While the tunnel is alive this costs one request,
    /// on the connection that the client goes on to use.
    pub async fn connect(&self) -> Result<Cluster> {
        let Some(ends) = Ends::load(&self.file())? else {
            let failure = Failure::unavailable("the lab has no cluster yet");
            bail!(failure.hint(format!("build it with {}", self.workspace.lab.command("up"))));
        };
        let cluster = self.client().await?;
        if let Ok(Ok(true)) = timeout(QUICK_ANSWER, is_ready(&cluster)).await {
            return Ok(self.workspace.journalled(cluster));
        }
        self.fleet.control_plane_link().doubt();
        let port = self.forward(ends.clone()).await?;
        if port != ends.local_port {
            let path = self.workspace.kubeconfig();
            let moved = fs::read_to_string(&path)?.replace(&local_url(ends.local_port), &local_url(port));
            files::write_private(&path, moved)?;
        }
        self.await_api().await
    }

    /// Leads a loopback port to the server, and writes the lab's kubeconfig for it.
    pub async fn open(&self, access: &Access) -> Result<Cluster> {
        let local_port =
            Ends::load(&self.file())?.map_or_else(free_port, |earlier| Ok(earlier.local_port))?;
        let server = access.server.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let port = access.server.port_u16().unwrap_or(443);
        // The kubeconfig comes first, so that there is one wherever there is a tunnel.
        self.write_kubeconfig(access, local_port)?;
        let bound = self.forward(Ends { local_port, host: server, port }).await?;
        if bound != local_port {
            self.write_kubeconfig(access, bound)?;
        }
        self.await_api().await
    }

    fn write_kubeconfig(&self, access: &Access, port: u16) -> Result<()> {
        let config = access.kubeconfig(&format!("labctl-{}", self.workspace.lab.name), &local_url(port));
        files::write_private(&self.workspace.kubeconfig(), serde_yaml::to_string(&config)?)
    }

    fn file(&self) -> PathBuf {
        self.workspace.private_dir.join("tunnel.json")
    }

    async fn client(&self) -> Result<Cluster> {
        Cluster::from_kubeconfig(Some(&self.workspace.kubeconfig()), None).await
    }

    /// Asks the master for the forward, which it may have already, and returns the local port.
    async fn forward(&self, mut ends: Ends) -> Result<u16> {
        let link = self.fleet.control_plane_link();
        link.connect().await?;
        let _turn = link.turn_to_forward().await?;
        let stored = Ends::load(&self.file())?;
        ends.local_port = stored.as_ref().map_or(ends.local_port, |stored| stored.local_port);
        for _ in 0..3 {
            if link.forward(ends.local_port, &ends.host, ends.port).await? {
                if stored.as_ref() != Some(&ends) {
                    ends.store(&self.file())?;
                }
                return Ok(ends.local_port);
            }
            ends.local_port = free_port()?;
        }
        bail!(link.lost())
    }

    async fn await_api(&self) -> Result<Cluster> {
        let host = self.fleet.control_plane_link();
        let cluster = self.client().await?;
        let wait = async {
            let mut deadline = None;
            loop {
                let answer = timeout(USUAL_DEADLINE, is_ready(&cluster)).await;
                if matches!(answer, Ok(Ok(true))) {
                    return Ok(());
                }
                if host.forbids_forwards() {
                    let failure = Failure::unavailable(format!("sshd on {} forwards no ports", host.name()));
                    bail!(failure.hint("set `AllowTcpForwarding yes` there: the API is reached through ssh"));
                }
                host.check().await?;
                let deadline = match deadline {
                    Some(deadline) => deadline,
                    None => *deadline.insert(Instant::now() + self.api_deadline().await?),
                };
                if Instant::now() > deadline {
                    // A server that answers at all is left to speak for itself.
                    if matches!(answer, Ok(Ok(false))) {
                        return Ok(());
                    }
                    let failure =
                        Failure::unavailable(format!("the API server on {} does not answer", host.name()));
                    let failure =
                        failure.hint(format!("{} restarts what it can", self.workspace.lab.command("up")));
                    bail!(failure.hint("`sudo journalctl -u kubelet` on that host may say why"));
                }
                sleep(Duration::from_millis(200)).await;
            }
        };
        progress::waiting_for(&format!("for the API server on {}", host.name()), wait).await?;
        Ok(self.workspace.journalled(cluster))
    }

    /// Longer while the kubelet has only just started.
    async fn api_deadline(&self) -> Result<Duration> {
        let script = "ps -o etimes= -C kubelet || ps -o etimes= -p 1";
        let run = self.fleet.control_plane_link().run(script, BRIEF).await?;
        let age = run.stdout.trim().parse().map_or(Duration::ZERO, Duration::from_secs);
        Ok(BOOT_TIME.saturating_sub(age).max(USUAL_DEADLINE))
    }
}

async fn is_ready(cluster: &Cluster) -> Result<bool> {
    Ok(cluster.send(Request::get("/readyz")).await?.succeeded())
}

fn local_url(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}
