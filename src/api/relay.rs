//! A proxy on loopback between the shell's kubectl and the server, which shows labctl the server's own answers.

use std::{
    net::Ipv4Addr,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use anyhow::{Context, Result, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Method, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use hyper::{
    body::{Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
    upgrade::{self, OnUpgrade},
};
use hyper_util::rt::TokioIo;
use kube::client::Body;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::mpsc,
    task::{JoinHandle, JoinSet},
};

use super::{Cluster, MAX_ANSWER_BYTES, request};
use crate::{
    base::{text::random_hex, url_map::UrlMap},
    model::{
        Exchange,
        evidence::{Access, ApiVerb},
    },
};

/// More than any command's evidence keeps, so that it knows when it is cut.
const MOST_ACCESSES: usize = 1000;

/// It serves until it is dropped.
pub struct Relay {
    pub port: u16,
    /// Every exchange that wrote, or that read Secrets.
    pub seen: mpsc::UnboundedReceiver<Exchange>,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

struct Shared {
    client: kube::Client,
    /// Other users of the machine can reach the port, and must not get the lab's rights by it.
    password: String,
    /// Tells the relay from whatever has its port later.
    reply: String,
    map: UrlMap,
    /// What the paths of mapped files start with. It shows in arguments, so it is no password.
    files: String,
    seen: mpsc::UnboundedSender<Exchange>,
    accesses: Mutex<Vec<Access>>,
}

impl Relay {
    pub async fn start(cluster: &Cluster, map: UrlMap) -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on 127.0.0.1")?;
        let (sender, seen) = mpsc::unbounded_channel();
        let (password, reply) = (random_hex::<16>()?, random_hex::<16>()?);
        let shared = Arc::new(Shared {
            client: cluster.client.clone(),
            password,
            reply,
            map,
            files: format!("/{}", random_hex::<4>()?),
            seen: sender,
            accesses: Mutex::default(),
        });
        let port = listener.local_addr()?.port();
        Ok(Self { port, seen, server: tokio::spawn(serve(listener, shared.clone())), shared })
    }

    /// Every request since the last call, but for discovery.
    pub fn take_accesses(&self) -> Vec<Access> {
        std::mem::take(&mut self.shared.accesses.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn files_url(&self, port: u16) -> String {
        format!("http://127.0.0.1:{port}{}", self.shared.files)
    }

    /// What the shell's kubectl needs, on a machine where `port` leads here.
    pub fn directions(&self, port: u16) -> String {
        format!("{port} {} {}", self.shared.password, self.shared.reply)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        let _ = stream.set_nodelay(true);
        connections.spawn(carry(stream, shared.clone()));
        while connections.try_join_next().is_some() {}
    }
}

/// What a connection carries after its last HTTP answer.
enum Handover {
    /// Requests again. kubectl asks a proxy for a tunnel before each upgrade.
    Tunnel(OnUpgrade),
    /// SPDY or WebSocket frames, which the relay does not read.
    Frames { client: OnUpgrade, server: OnUpgrade },
}

async fn carry(stream: TcpStream, shared: Arc<Shared>) -> Result<()> {
    let mut handover = answer_requests(TokioIo::new(stream), &shared, false).await?;
    while let Some(Handover::Tunnel(tunnel)) = handover {
        handover = answer_requests(tunnel.await?, &shared, true).await?;
    }
    if let Some(Handover::Frames { client, server }) = handover {
        copy_bidirectional(&mut TokioIo::new(client.await?), &mut TokioIo::new(server.await?)).await?;
    }
    Ok(())
}

/// In a tunnel, the request that opened it has given the password for all.
async fn answer_requests(
    connection: impl hyper::rt::Read + hyper::rt::Write + Unpin + Send + 'static,
    shared: &Arc<Shared>,
    is_tunnel: bool,
) -> Result<Option<Handover>> {
    let (sender, mut handovers) = mpsc::unbounded_channel();
    let service = service_fn(|request| shared.clone().answer(request, is_tunnel, sender.clone()));
    http1::Builder::new().serve_connection(connection, service).with_upgrades().await?;
    Ok(handovers.try_recv().ok())
}

/// Whether the answer must be passed on as it comes, since it may never end or is of no object.
fn is_streamed(access: Option<&Access>) -> bool {
    access.is_none_or(|it| {
        it.verb == ApiVerb::Watch
            || it.resource.is_empty()
            || matches!(it.subresource.as_deref(), Some("log" | "proxy"))
    })
}

impl Shared {
    fn note(&self, access: Option<Access>, status: StatusCode, body: &[u8]) {
        let mut accesses = self.accesses.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = accesses.len() < MOST_ACCESSES;
        accesses.extend(access.filter(|_| has_room).map(|it| it.answered(status.as_u16(), body)));
    }

    /// An error closes the connection, so that kubectl never takes the relay's words for the server's.
    async fn answer(
        self: Arc<Self>,
        mut request: http::Request<Incoming>,
        is_tunnel: bool,
        handovers: mpsc::UnboundedSender<Handover>,
    ) -> Result<http::Response<Body>> {
        if request.uri().path().strip_prefix('/') == Some(&self.password) {
            // With the server down, kubectl had better find that out for itself.
            self.client.send(http::Request::get("/version").body(Body::empty())?).await?;
            return Ok(http::Response::new(self.reply.clone().into_bytes().into()));
        }
        if let Some(path) = request.uri().path().strip_prefix(&self.files) {
            let content = self.map.file(path.trim_start_matches('/')).map(std::fs::read).transpose()?;
            let status = if content.is_some() { 200 } else { 404 };
            return Ok(http::Response::builder().status(status).body(content.unwrap_or_default().into())?);
        }
        let credentials = format!("Basic {}", BASE64_STANDARD.encode(format!("labctl:{}", self.password)));
        let given = request.headers_mut().remove(header::PROXY_AUTHORIZATION);
        if !is_tunnel && given.is_none_or(|given| given != credentials) {
            bail!("the client is not the lab's kubectl");
        }
        let client = upgrade::on(&mut request);
        if request.method() == Method::CONNECT {
            // Whatever address it names, the tunnel leads only to the lab's server.
            let _ = handovers.send(Handover::Tunnel(client));
            return Ok(http::Response::new(Body::empty()));
        }
        let (mut head, body) = request.into_parts();
        let path = head.uri.path_and_query().context("the request has no path")?.to_string();
        head.uri = path.parse()?;
        head.headers.remove(header::HOST);
        let sent = whole(body).await?;
        let mut exchange = Exchange {
            method: head.method.to_string(),
            sent: serde_json::from_slice::<serde::de::IgnoredAny>(&sent)
                .ok()
                .map(|_| String::from_utf8_lossy(&sent).into_owned()),
            path,
            ..Exchange::default()
        };
        let access = Access::of(&exchange.method, &exchange.path);
        if head.headers.contains_key(header::UPGRADE) || is_streamed(access.as_ref()) {
            let mut response = self.client.send(http::Request::from_parts(head, sent.into())).await?;
            if response.status() == StatusCode::SWITCHING_PROTOCOLS {
                let _ = handovers.send(Handover::Frames { client, server: upgrade::on(&mut response) });
            }
            if access.is_none() || !response.status().is_client_error() {
                self.note(access, response.status(), &[]);
                return Ok(response);
            }
            let (head, body) = response.into_parts();
            let body = whole(body).await?;
            self.note(access, head.status, &body);
            return Ok(http::Response::from_parts(head, body.into()));
        }
        // kubectl reads JSON as well as protobuf.
        head.headers.remove(header::ACCEPT_ENCODING);
        if head
            .headers
            .get(header::ACCEPT)
            .is_some_and(|accept| accept.as_bytes().starts_with(b"application/vnd.kubernetes"))
        {
            head.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        }
        let started = Instant::now();
        let (head, body) = self.client.send(http::Request::from_parts(head, sent.into())).await?.into_parts();
        let body = whole(body).await?;
        self.note(access, head.status, &body);
        if exchange.method == "GET" && !exchange.is_about_secrets() {
            return Ok(http::Response::from_parts(head, body.into()));
        }
        exchange.status = head.status.as_u16();
        exchange.warnings = request::warnings(&head.headers);
        exchange.body = String::from_utf8_lossy(&body).into_owned();
        exchange.millis = started.elapsed().as_millis() as u64;
        self.seen.send(exchange)?;
        // The journal gets its turn before kubectl does, so that a kill cannot lose an object that kubectl reported.
        tokio::task::yield_now().await;
        Ok(http::Response::from_parts(head, body.into()))
    }
}

async fn whole<B>(body: B) -> Result<Bytes>
where
    B: hyper::body::Body<Error: std::error::Error + Send + Sync + 'static>,
{
    Ok(Limited::new(body, MAX_ANSWER_BYTES).collect().await.map_err(anyhow::Error::from_boxed)?.to_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_answers_that_end_and_hold_objects_are_held_back() {
        for (method, path, expected) in [
            ("GET", "/apis/apps/v1", true),
            ("GET", "/api/v1/namespaces/secrets/pods/a/log?follow=true", true),
            ("GET", "/api/v1/namespaces/a/secrets?watch=true", true),
            ("POST", "/api/v1/namespaces/a/services/web/proxy/chat", true),
            ("GET", "/api/v1/secrets?watch=false", false),
            ("GET", "/api/v1/namespaces/a/secrets/proxy", false),
            ("PATCH", "/api/v1/namespaces/a/pods/proxy", false),
        ] {
            assert_eq!(is_streamed(Access::of(method, path).as_ref()), expected, "{method} {path}");
        }
    }
}
