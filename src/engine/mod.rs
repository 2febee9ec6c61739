//! Runs an exercise on a cluster, and writes what happens to the journal.

mod answer;
mod cleanup;
mod commands;
mod created;
mod expect;
mod likeness;
mod nodes;
mod ownership;
mod preconditions;
mod reads;
mod step;
mod verdict;
mod waits;
mod writes;

use std::time::Duration;

use anyhow::{Context, Result, bail};

pub use self::{cleanup::retained_notes, step::Mode};
use crate::{
    api::{Cluster, Discovery, Request},
    base::error::Failure,
    lab::Lab,
    model::{
        Address,
        exercise::{DEFAULT_NAMESPACE, Document, ObjectName, Values},
        journal::{Entry, History},
    },
    provider::Provider,
};

/// Told of each entry as it is recorded, so that a step can be shown while it runs.
pub type Observer<'a> = Box<dyn FnMut(&Entry) -> Result<()> + 'a>;

/// What the user allows.
#[derive(Clone, Copy)]
pub struct Limits {
    pub offline: bool,
    /// For each command of a Markdown exercise.
    pub deadline: Option<Duration>,
}

/// One command's connection to a lab's cluster.
pub struct Runner<'a> {
    lab: &'a Lab,
    provider: Box<dyn Provider>,
    cluster: Cluster,
    discovery: Discovery,
    values: Values,
    nodes: Option<Vec<nodes::Node>>,
    limits: Limits,
    observer: Option<Observer<'a>>,
    pub history: History,
}

impl<'a> Runner<'a> {
    pub async fn connect(lab: &'a Lab, values: Values, limits: Limits) -> Result<Self> {
        let provider = lab.provider(limits.offline)?;
        let cluster = provider.connect().await?;
        let runner = Self {
            discovery: Discovery::new(cluster.clone()),
            history: lab.journal.history()?,
            nodes: None,
            observer: None,
            lab,
            provider,
            cluster,
            values,
            limits,
        };
        // The lab's own keys already tie it to a cluster that it built.
        if let Some(known) = lab.state.cluster_uid.as_ref().filter(|_| lab.state.site.abilities().borrowed)
            && *known != runner.cluster_uid().await?
        {
            let message = format!(
                "the cluster at {} is not the one that this lab was started on",
                runner.cluster.url()
            );
            let forget = lab.folder.command("teardown --forget");
            bail!(
                Failure::unavailable(message)
                    .hint(format!("labctl changed nothing; if the old one is gone, use {forget}"))
            );
        }
        Ok(runner)
    }

    pub fn observe(&mut self, observer: Observer<'a>) {
        self.observer = Some(observer);
    }

    /// The server's version, and the UID that tells this cluster from any other.
    pub async fn identity(&self) -> Result<(String, String)> {
        Ok((self.cluster.version().await?, self.cluster_uid().await?))
    }

    async fn cluster_uid(&self) -> Result<String> {
        let namespace = self.cluster.call(Request::get("/api/v1/namespaces/kube-system")).await?;
        Ok(ownership::uid(&namespace).context("the namespace kube-system has no UID")?.to_owned())
    }

    pub fn record(&mut self, entry: Entry) -> Result<()> {
        self.lab.journal.append(entry.clone())?;
        self.history.add(jiff::Timestamp::now(), entry.clone());
        self.observer.as_mut().map_or(Ok(()), |observer| observer(&entry))
    }

    async fn address(&self, object: &ObjectName) -> Result<Address> {
        let object = object.fill(&self.values);
        Ok(Address {
            resource: self.discovery.named(&object.resource).await?,
            namespace: object.namespace.unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned()),
            name: object.name.unwrap_or_default(),
        })
    }

    async fn address_of(&self, document: &Document) -> Result<Address> {
        let Document { api_version, kind, name, namespace, .. } = document;
        Ok(Address {
            resource: self.discovery.of_kind(api_version, kind, namespace.is_some()).await?,
            namespace: namespace.clone().unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned()),
            name: name.clone(),
        })
    }
}
