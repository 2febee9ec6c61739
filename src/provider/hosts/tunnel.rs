//! The API server, reached through the control plane's ssh connection.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use openssh::{ForwardType, Socket};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::Hosts;
use crate::{
    api::{Cluster, Request},
    base::{
        error::Failure,
        files::{self, Stored},
    },
    machine::{Machine, Script, ssh},
    ui::progress::{self, Line},
};

/// An API server that is slower than this has its connection looked at.
const QUICK_ANSWER: Duration = Duration::from_millis(1500);
/// How long a control plane may take to come back after its host has booted.
const BOOT_TIME: Duration = Duration::from_secs(240);
const USUAL_PATIENCE: Duration = Duration::from_secs(10);

/// `tunnel.json`: the two ends of the forward.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Tunnel {
    local_port: u16,
    host: String,
    port: u16,
}

impl Stored for Tunnel {
    const VERSION: u32 = 1;
}

/// What the control plane's admin.conf says.
pub struct Access {
    pub server: http::Uri,
    pub ca: String,
    user: Value,
}

impl Access {
    fn parse(admin_conf: &str) -> Option<Self> {
        let config: Value = serde_yaml::from_str(admin_conf).ok()?;
        let cluster = &config["clusters"][0]["cluster"];
        let ca = BASE64_STANDARD.decode(cluster["certificate-authority-data"].as_str()?).ok()?;
        // Nothing else is taken over: an `exec` entry would run the host's command on this computer.
        let user = &config["users"][0]["user"];
        let (certificate, key) =
            (user["client-certificate-data"].as_str()?, user["client-key-data"].as_str()?);
        Some(Self {
            server: cluster["server"].as_str()?.parse().ok()?,
            ca: String::from_utf8(ca).ok()?,
            user: json!({"client-certificate-data": certificate, "client-key-data": key}),
        })
    }

    /// A kubeconfig with one context.
    pub fn kubeconfig(&self, name: &str, server: &str, user: &Value) -> Value {
        let cluster = json!({
            "server": server,
            "certificate-authority-data": BASE64_STANDARD.encode(&self.ca),
        });
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        })
    }
}

impl Hosts {
    /// A client that records in the journal. While the tunnel is alive this costs one request,
    /// on the connection that the client goes on to use.
    pub async fn reconnect(&self) -> Result<Cluster> {
        let Some(tunnel) = self.tunnel()? else {
            let failure = Failure::unavailable("the lab has no cluster yet");
            bail!(failure.hint(format!("build it with {}", self.workspace.lab.command("up"))));
        };
        let cluster = self.client().await?;
        if let Ok(Ok(true)) = timeout(QUICK_ANSWER, is_ready(&cluster)).await {
            return Ok(self.workspace.journalled(cluster));
        }
        self.control_plane().link.doubt();
        let port = self.forward(tunnel.clone()).await?;
        if port != tunnel.local_port {
            let path = self.workspace.kubeconfig();
            let moved = fs::read_to_string(&path)?.replace(&local_url(tunnel.local_port), &local_url(port));
            files::write_private(&path, moved)?;
        }
        self.await_api().await
    }

    /// Fetches the administrator's credentials from the control plane.
    pub(super) async fn access(&self, line: &Line) -> Result<Access> {
        let host = self.control_plane();
        let script = Script::as_root("reading admin.conf", &[include_str!("admin-conf.sh")], super::BRIEF);
        let admin_conf = host.perform(&script.confidential(), line).await?.0;
        Access::parse(&admin_conf)
            .with_context(|| format!("admin.conf on {} is not as kubeadm writes it", host.name()))
    }

    pub(super) async fn open_tunnel(&self, line: &Line) -> Result<(Cluster, Access)> {
        let access = self.access(line).await?;
        let local_port = self.tunnel()?.map_or_else(free_port, |earlier| Ok(earlier.local_port))?;
        let server = access.server.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let port = access.server.port_u16().unwrap_or(443);
        // The kubeconfig comes first, so that there is one wherever there is a tunnel.
        self.write_kubeconfig(&access, local_port)?;
        let bound = self.forward(Tunnel { local_port, host: server, port }).await?;
        if bound != local_port {
            self.write_kubeconfig(&access, bound)?;
        }
        Ok((self.await_api().await?, access))
    }

    fn write_kubeconfig(&self, access: &Access, port: u16) -> Result<()> {
        let name = format!("labctl-{}", self.workspace.lab.name);
        let mut config = access.kubeconfig(&name, &local_url(port), &access.user);
        // kubeadm's certificate has this name, and not the loopback address.
        config["clusters"][0]["cluster"]["tls-server-name"] = "kubernetes".into();
        files::write_private(&self.workspace.kubeconfig(), serde_yaml::to_string(&config)?)
    }

    fn tunnel(&self) -> Result<Option<Tunnel>> {
        Tunnel::load(&self.workspace.private_dir.join("tunnel.json"))
    }

    async fn client(&self) -> Result<Cluster> {
        Cluster::from_kubeconfig(Some(&self.workspace.kubeconfig()), None).await
    }

    /// Asks the master for the forward, which it may have already, and returns the local port.
    async fn forward(&self, mut tunnel: Tunnel) -> Result<u16> {
        let link = &self.control_plane().link;
        let session = link.session().await?;
        let _turn =
            ssh::take_turn(&self.sockets.file("tunnel.lock")?, "for another command's tunnel").await?;
        let stored = self.tunnel()?;
        tunnel.local_port = stored.as_ref().map_or(tunnel.local_port, |stored| stored.local_port);
        for _ in 0..3 {
            let near = (Ipv4Addr::LOCALHOST, tunnel.local_port);
            let far = Socket::new(&tunnel.host, tunnel.port);
            if session.request_port_forward(ForwardType::Local, near, far).await.is_ok() {
                if stored.as_ref() != Some(&tunnel) {
                    tunnel.store(&self.workspace.private_dir.join("tunnel.json"))?;
                }
                return Ok(tunnel.local_port);
            }
            tunnel.local_port = free_port()?;
        }
        bail!(link.lost())
    }

    async fn await_api(&self) -> Result<Cluster> {
        let host = self.control_plane();
        let cluster = self.client().await?;
        let wait = async {
            let mut deadline = None;
            loop {
                let answer = timeout(USUAL_PATIENCE, is_ready(&cluster)).await;
                if matches!(answer, Ok(Ok(true))) {
                    return Ok(());
                }
                if host.link.log().contains("administratively prohibited") {
                    let failure = Failure::unavailable(format!("sshd on {} forwards no ports", host.name()));
                    bail!(failure.hint("set `AllowTcpForwarding yes` there: the API is reached through ssh"));
                }
                host.link.session().await?.check().await.map_err(|_| host.link.lost())?;
                let deadline = match deadline {
                    Some(deadline) => deadline,
                    None => *deadline.insert(Instant::now() + self.api_patience().await?),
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
    async fn api_patience(&self) -> Result<Duration> {
        let script = Script::as_user("age", "ps -o etimes= -C kubelet || ps -o etimes= -p 1", super::BRIEF);
        let run = self.control_plane().link.execute(&script, &mut |_| Ok(())).await?;
        let age = run.stdout.trim().parse().map_or(Duration::ZERO, Duration::from_secs);
        Ok(BOOT_TIME.saturating_sub(age).max(USUAL_PATIENCE))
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
