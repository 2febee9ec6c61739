//! labctl inside the sandbox. It runs scripts and opens ports there, and has no right that the commands lack.

use std::{
    io,
    net::Ipv4Addr,
    os::{fd::AsFd, unix::net},
};

use anyhow::{Context, Result};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, UnixListener, UnixStream},
    task::{LocalSet, spawn_local},
};

use super::{
    carrier,
    message::{self, Reply, Request},
};
use crate::machine::{Machine, ThisComputer};

/// The first argument that makes labctl the agent.
pub const ARGUMENT: &str = "--as-sandbox-agent";

/// Serves the socket that is its standard input, until the first connection to it closes.
pub async fn serve() -> Result<()> {
    shut_out_abstract_sockets()?;
    let listener = net::UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    listener.set_nonblocking(true)?;
    let listener = UnixListener::from_std(listener)?;
    let (mut lifeline, _) = listener.accept().await.context("standard input is not labctl's socket")?;
    lifeline.write_u8(0).await?;
    let serving = async {
        loop {
            tokio::select! {
                _ = lifeline.read_u8() => return Ok(()),
                accepted = listener.accept() => spawn_local(converse(accepted?.0)),
            };
        }
    };
    LocalSet::new().run_until(serving).await
}

async fn converse(mut labctl: UnixStream) -> Result<()> {
    let reply = fulfil(message::receive(&mut labctl).await?).await;
    message::send(&mut labctl, &reply.unwrap_or_else(|error| Reply::Failed(format!("{error:#}")))).await
}

async fn fulfil(request: Request) -> Result<Reply> {
    match request {
        Request::Run { script, deadline } => {
            let mut run = ThisComputer.run(&script, deadline).await?;
            run.command.clear();
            Ok(Reply::Ran(run))
        }
        Request::Listen { port, socket } => {
            let listener = match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
                Ok(listener) => listener,
                Err(_) => TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
            };
            let port = listener.local_addr()?.port();
            spawn_local(carrier::serve(listener, move || UnixStream::connect(socket.clone())));
            Ok(Reply::Listening(port))
        }
    }
}

/// These have no file to hide, and come with the computer's network. It takes Linux 6.12.
#[cfg(target_os = "linux")]
fn shut_out_abstract_sockets() -> Result<()> {
    use landlock::{Ruleset, RulesetAttr, Scope};
    Ruleset::default().scope(Scope::AbstractUnixSocket)?.create()?.restrict_self()?;
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn shut_out_abstract_sockets() -> Result<()> {
    Ok(())
}
