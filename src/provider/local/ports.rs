//! The loopback ports of a lab.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::component::Component;
use crate::{base::files::Stored, model::tuning::Tuning};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ports {
    pub etcd: u16,
    pub api: u16,
    /// Where the two serve their metrics. Zero for one that has no port.
    #[serde(default)]
    pub controller_manager: u16,
    #[serde(default)]
    pub scheduler: u16,
}

impl Stored for Ports {
    const VERSION: u32 = 1;
}

impl Ports {
    /// Ports for the servers about to start. An old one is kept if it is free, so that copies of the
    /// kubeconfig go on working. Somebody else may still take one before its server does.
    pub fn choose(old: Option<Self>, starting: &[Component], tuning: &Tuning) -> Result<Self> {
        let mut ports = old.unwrap_or_default();
        let Self { etcd, api, controller_manager, scheduler } = &mut ports;
        let mut reserved = Vec::new();
        for (component, port) in Component::ALL.into_iter().zip([etcd, api, controller_manager, scheduler]) {
            if !starting.contains(&component) {
                continue;
            }
            if component.listens(tuning) {
                let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
                let listener = bind(*port).or_else(|_| bind(0)).context("cannot listen on 127.0.0.1")?;
                *port = listener.local_addr()?.port();
                reserved.push(listener);
            } else {
                *port = 0;
            }
        }
        Ok(ports)
    }
}

pub fn url(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

/// Succeeds if something listens on the port.
pub async fn knock(port: u16) -> Result<()> {
    tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    Ok(())
}
