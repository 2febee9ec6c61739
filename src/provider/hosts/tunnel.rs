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

use super::{fleet::Fleet, outage};
use crate::{
    api::{Cluster, Request},
    base::{
        error::Failure,
        files::{self, Stored},
    },
    kubeadm::{Access, Inspection, NodeFiles, SavedCopy},
    machine::{Machine, Recorder},
    provider::{Contact, Workspace},
    ui::progress,
};

/// An API server that is slower than this has its connection looked at.
const QUICK_ANSWER: Duration = Duration::from_millis(1500);
const USUAL_DEADLINE: Duration = Duration::from_secs(10);
/// How often the node is asked whether the server is still worth waiting for.
const LOOK: Duration = Duration::from_secs(2);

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
    adopted: bool,
}

impl Tunnel {
    pub fn new(fleet: &Rc<Fleet>, workspace: &Workspace, adopted: bool) -> Self {
        Self { fleet: Rc::clone(fleet), workspace: workspace.clone(), adopted }
    }

    /// A client that records in the journal. While the tunnel is alive this costs one request,
    /// on the connection that the client goes on to use.
    pub async fn connect(&self) -> Result<Cluster> {
        match self.answer_or_reopen().await? {
            Some(cluster) => Ok(self.workspace.journalled(cluster)),
            None => self.await_api().await?.0.answering(),
        }
    }

    /// Like [`Tunnel::connect`], but a server that is about to be replaced is waited out, and one that is down is no error.
    pub async fn contact(&self) -> Result<(Contact, Option<Inspection>)> {
        self.answer_or_reopen().await?;
        self.await_api().await
    }

    /// A client, if the server is ready now.
    pub async fn probe(&self) -> Result<Option<Cluster>> {
        if let Some(cluster) = self.answer_or_reopen().await? {
            return Ok(Some(cluster));
        }
        let cluster = self.client().await?;
        Ok(matches!(timeout(USUAL_DEADLINE, is_ready(&cluster)).await, Ok(Ok(true))).then_some(cluster))
    }

    /// A client if the server answers at once. Otherwise it makes sure of the tunnel.
    async fn answer_or_reopen(&self) -> Result<Option<Cluster>> {
        let Some(ends) = Ends::load(&self.file())? else {
            let failure = Failure::unavailable("the lab has no cluster yet");
            bail!(failure.hint(format!("build it with {}", self.workspace.lab.command("up"))));
        };
        let cluster = self.client().await?;
        if let Ok(Ok(true)) = timeout(QUICK_ANSWER, is_ready(&cluster)).await {
            return Ok(Some(cluster));
        }
        self.fleet.control_plane_link().doubt();
        let port = self.forward(ends.clone()).await?;
        if port != ends.local_port {
            let path = self.workspace.kubeconfig();
            let moved = fs::read_to_string(&path)?.replace(&local_url(ends.local_port), &local_url(port));
            files::write_private(&path, moved)?;
        }
        Ok(None)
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
        self.connect().await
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

    /// Waits for as long as the node gives reason to. Also returns how the node stood at last.
    async fn await_api(&self) -> Result<(Contact, Option<Inspection>)> {
        let host = self.fleet.control_plane_link();
        let cluster = self.client().await?;
        let first = self.inspect().await?;
        let patience = first.as_ref().map_or(USUAL_DEADLINE, Inspection::patience);
        let (started, mut looked, mut found) = (Instant::now(), Instant::now(), first.clone());
        let wait = async {
            loop {
                let holds = |test: fn(&Inspection) -> bool| found.as_ref().is_some_and(test);
                let is_over = started.elapsed() >= patience || holds(Inspection::is_broken);
                let answer =
                    timeout(if is_over { 2 * QUICK_ANSWER } else { USUAL_DEADLINE }, is_ready(&cluster))
                        .await;
                match answer {
                    Ok(Ok(true)) if is_over || !holds(Inspection::is_restarting) => return Ok(true),
                    // A server that answers at all is left to speak for itself, unless its fault is known.
                    Ok(Ok(false)) if is_over => return Ok(!holds(Inspection::needs_restoring)),
                    _ => {}
                }
                if host.forbids_forwards() {
                    let failure = Failure::unavailable(format!("sshd on {} forwards no ports", host.name()));
                    bail!(failure.hint("set `AllowTcpForwarding yes` there: the API is reached through ssh"));
                }
                host.check().await?;
                if is_over {
                    return Ok(false);
                }
                sleep(Duration::from_millis(200)).await;
                if looked.elapsed() > LOOK {
                    (found, looked) = (self.inspect().await?, Instant::now());
                }
            }
        };
        let what = format!("up to {} s for the API server on {}", patience.as_secs().max(3), host.name());
        let answers = progress::waiting_for(&what, wait).await?;
        let outage = (!answers)
            .then(|| outage::explain(host.name(), first.as_ref(), &self.workspace.lab, self.adopted));
        Ok((Contact { cluster: self.workspace.journalled(cluster), outage }, found))
    }

    /// With the server down, its CA tells the lab's cluster from another. None if the node cannot be read.
    async fn inspect(&self) -> Result<Option<Inspection>> {
        let host = self.fleet.control_plane_link();
        let files = NodeFiles { lab_id: &self.workspace.id, recorder: &Recorder::storing_nothing() };
        let Ok(found) = files.inspect(host).await else { return Ok(None) };
        let known =
            Access::parse(&fs::read_to_string(self.workspace.kubeconfig())?).map(|access| access.ca_digest());
        let is_another = match found.copy {
            SavedCopy::Usable | SavedCopy::Outdated => false,
            SavedCopy::Foreign if self.adopted => found.ca.is_some(),
            _ => found.ca.as_ref().zip(known).is_some_and(|(live, known)| *live != known),
        };
        if is_another {
            bail!(outage::another_cluster(host.name(), &self.workspace.lab, self.adopted));
        }
        Ok(Some(found))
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
