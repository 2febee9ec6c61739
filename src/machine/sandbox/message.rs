//! What labctl and its agent say to each other: one request and one reply on each connection.

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};

use crate::model::journal::CommandRun;

/// The agent lives among the commands, so its word is not taken for how much is to come.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Run {
        script: String,
        deadline: Duration,
    },
    /// Leads a port on the sandbox's loopback to a socket.
    Listen {
        port: u16,
        socket: PathBuf,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ran(CommandRun),
    Listening(u16),
    Failed(String),
}

pub async fn send(stream: &mut UnixStream, message: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(message)?;
    stream.write_all(&bytes).await?;
    Ok(stream.shutdown().await?)
}

pub async fn receive<T: DeserializeOwned>(stream: &mut UnixStream) -> Result<T> {
    let mut bytes = Vec::new();
    stream.take(MAX_BYTES).read_to_end(&mut bytes).await?;
    Ok(serde_json::from_slice(&bytes)?)
}
