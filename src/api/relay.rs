//! A proxy on loopback between the shell's kubectl and the server, which shows labctl the server's own answers.

use std::{net::Ipv4Addr, sync::Arc, time::Instant};

use anyhow::{Context, Result, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Method, header};
use http_body_util::{BodyExt, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use kube::client::Body;
use tokio::{
    net::TcpListener,
    sync::mpsc,
    task::{JoinHandle, JoinSet},
};

use super::{Cluster, MAX_ANSWER_BYTES, UrlMap, request};
use crate::{base::text::random_hex, model::Exchange};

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
        });
        let port = listener.local_addr()?.port();
        Ok(Self { port, seen, server: tokio::spawn(serve(listener, shared.clone())), shared })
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
        let shared = shared.clone();
        let service = service_fn(move |request| shared.clone().answer(request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        while connections.try_join_next().is_some() {}
    }
}

impl Shared {
    /// An error closes the connection, so that kubectl never takes the relay's words for the server's.
    async fn answer(self: Arc<Self>, request: http::Request<Incoming>) -> Result<http::Response<Body>> {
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
        let (mut head, body) = request.into_parts();
        if head.headers.remove(header::PROXY_AUTHORIZATION).is_none_or(|given| given != credentials) {
            bail!("the client is not the lab's kubectl");
        }
        let path = head.uri.path_and_query().context("the request has no path")?.to_string();
        head.uri = path.parse()?;
        head.headers.remove(header::HOST);
        let sent = Limited::new(body, MAX_ANSWER_BYTES)
            .collect()
            .await
            .map_err(anyhow::Error::from_boxed)?
            .to_bytes();
        let mut exchange = Exchange {
            method: head.method.to_string(),
            sent: serde_json::from_slice::<serde::de::IgnoredAny>(&sent)
                .ok()
                .map(|_| String::from_utf8_lossy(&sent).into_owned()),
            path,
            ..Exchange::default()
        };
        if head.method == Method::GET && (!exchange.is_about_secrets() || exchange.path.contains("watch=")) {
            return Ok(self.client.send(http::Request::from_parts(head, sent.into())).await?);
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
        let body = Limited::new(body, MAX_ANSWER_BYTES)
            .collect()
            .await
            .map_err(anyhow::Error::from_boxed)?
            .to_bytes();
        exchange.status = head.status.as_u16();
        exchange.warnings = request::warnings(&head.headers);
        exchange.body = String::from_utf8_lossy(&body).into_owned();
        exchange.millis = started.elapsed().as_millis() as u64;
        self.seen.send(exchange)?;
        Ok(http::Response::from_parts(head, body.into()))
    }
}
