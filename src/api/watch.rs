//! Waiting on the server's own change notices, never on a timer.

use crate::ui::progress;
use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::Result;
use http_body_util::BodyExt;
use serde_json::Value;

use super::{Cluster, Request};

/// How much of a watch's stream is captured.
const MAX_CAPTURED_BYTES: usize = 1 << 20;

/// How long a list may be put off when the wait has less time left, since only a list can end it.
const LAST_LOOK: Duration = Duration::from_secs(5);

/// The objects as last seen, and whether they met the condition before the deadline.
pub struct Watched {
    pub objects: Vec<Value>,
    pub met: bool,
}

/// A collection's objects by namespace and name.
#[derive(Default)]
struct Mirror(BTreeMap<(String, String), Value>);

impl Mirror {
    fn key(object: &Value) -> (String, String) {
        let part = |key: &str| object["metadata"][key].as_str().unwrap_or_default().to_owned();
        (part("namespace"), part("name"))
    }

    fn objects(&self) -> Vec<&Value> {
        self.0.values().collect()
    }
}

impl Cluster {
    /// Follows the collection that `list` asks for until `condition` holds or `deadline` runs out.
    /// The condition sees every state that the server reports, starting with the present one.
    pub async fn watch_until(
        &self,
        list: Request,
        deadline: Duration,
        mut condition: impl FnMut(&[&Value]) -> bool,
    ) -> Result<Watched> {
        let ends = tokio::time::Instant::now() + deadline;
        loop {
            let answer = self.send_until(&list, ends.into_std().max(Instant::now() + LAST_LOOK)).await?;
            // A kind whose definition is gone has no objects, and nothing to watch.
            let is_served = answer.status != 404;
            let mut listed = if is_served { answer.accepted()?.json()? } else { Value::Null };
            let items = super::take_items(&mut listed);
            let mut mirror = Mirror(items.into_iter().map(|item| (Mirror::key(&item), item)).collect());
            let mut met = condition(&mirror.objects());
            if !met && tokio::time::Instant::now() < ends {
                let version = listed["metadata"]["resourceVersion"].as_str().unwrap_or_default();
                let watch = list.clone().query("watch", "true").query("resourceVersion", version);
                met = is_served && self.follow(&watch, ends, &mut mirror, &mut condition).await?;
                if !met {
                    // Listing again catches what a closed watch missed, and tells a quiet server from a lost one.
                    tokio::time::sleep(Duration::from_millis(50)).await;
                    continue;
                }
            }
            return Ok(Watched { objects: mirror.0.into_values().collect(), met });
        }
    }

    /// The same, saying what it waits for.
    pub async fn wait_for(
        &self,
        what: &str,
        list: Request,
        deadline: Duration,
        condition: impl FnMut(&[&Value]) -> bool,
    ) -> Result<Watched> {
        let what = format!("up to {} s for {what}", deadline.as_secs_f32().ceil());
        progress::waiting_for(&what, self.watch_until(list, deadline, condition)).await
    }

    /// Whether the condition was met before the stream ended or the deadline came.
    async fn follow(
        &self,
        watch: &Request,
        deadline: tokio::time::Instant,
        mirror: &mut Mirror,
        condition: &mut impl FnMut(&[&Value]) -> bool,
    ) -> Result<bool> {
        let started = Instant::now();
        let Ok(opened) = tokio::time::timeout_at(deadline, self.open(watch)).await else { return Ok(false) };
        let (mut exchange, mut body, pause) = opened?;
        let mut pending = Vec::new();
        let mut met = false;
        'stream: while let Ok(Some(Ok(frame))) = tokio::time::timeout_at(deadline, body.frame()).await {
            pending.extend(frame.into_data().unwrap_or_default());
            while let Some(end) = pending.iter().position(|byte| *byte == b'\n') {
                let line: Vec<u8> = pending.drain(..=end).collect();
                if exchange.body.len() < MAX_CAPTURED_BYTES {
                    exchange.body += &String::from_utf8_lossy(&line);
                }
                let mut event: Value = serde_json::from_slice(&line).unwrap_or_default();
                let object = event.get_mut("object").map(Value::take).unwrap_or_default();
                match event["type"].as_str() {
                    Some("ADDED" | "MODIFIED") => mirror.0.insert(Mirror::key(&object), object),
                    Some("DELETED") => mirror.0.remove(&Mirror::key(&object)),
                    _ => break 'stream,
                };
                met = condition(&mirror.objects());
                if met {
                    break 'stream;
                }
            }
        }
        if !exchange.succeeded() {
            exchange.body += &String::from_utf8_lossy(&pending);
        }
        self.record(&mut exchange, started)?;
        if let Some(pause) = pause {
            tokio::time::sleep_until(deadline.min(tokio::time::Instant::now() + pause)).await;
        } else if exchange.status != 404 {
            exchange.accepted()?;
        }
        Ok(met)
    }
}
