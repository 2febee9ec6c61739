//! Runs an exercise on a cluster, and writes what happens to the journal.

mod actions;
mod answer;
mod api;
mod attempt;
mod cleanup;
mod commands;
mod created;
mod expect;
mod judge;
mod ledger;
mod nodes;
mod preconditions;
mod recorder;
mod removal;
mod seams;
mod step;

use std::{rc::Rc, time::Duration};

use anyhow::Result;

use self::{
    api::ApiExecutor, cleanup::Cleanup, commands::ShellExecutor, created::Created, ledger::Ledger,
    nodes::NodeList, preconditions::Admission,
};
pub use self::{
    attempt::Mode,
    recorder::{Observer, Recorder},
    seams::{Ground, Survey, TableRow, Topic},
};
use crate::{
    api::{Cluster, Discovery},
    base::release::Release,
    model::{
        Abilities,
        exercise::{NodeVariable, Values},
    },
    store::{Folder, Journal},
};

/// What the user allows.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub offline: bool,
    /// For each command of the lab's shell.
    pub deadline: Option<Duration>,
}

/// What a lab lends to the engine.
pub struct Loan {
    pub lab_id: String,
    pub folder: Folder,
    pub journal: Journal,
    pub cluster: Cluster,
    pub server: String,
    pub abilities: Abilities,
    pub ground: Box<dyn Ground>,
    pub topic: Box<dyn Topic>,
}

/// One command's work in a lab. It holds the parts, and lends each only what it needs.
pub struct Engine {
    pub recorder: Rc<Recorder>,
    ledger: Ledger,
    discovery: Discovery,
    nodes: NodeList,
    cluster: Cluster,
    folder: Folder,
    server: String,
    abilities: Abilities,
    ground: Box<dyn Ground>,
    topic: Box<dyn Topic>,
    values: Values,
    limits: Limits,
}

impl Engine {
    pub fn new(loan: Loan, values: Values, limits: Limits) -> Result<Self> {
        let Loan { lab_id, folder, journal, cluster, server, abilities, ground, topic } = loan;
        let recorder = Rc::new(Recorder::new(journal)?);
        Ok(Self {
            ledger: Ledger::new(recorder.clone(), cluster.clone(), folder.clone(), &lab_id),
            discovery: Discovery::new(cluster.clone()),
            nodes: NodeList::new(cluster.clone()),
            recorder,
            cluster,
            folder,
            server,
            abilities,
            ground,
            topic,
            values,
            limits,
        })
    }

    /// Every variable's value, with these nodes looked up.
    pub async fn values_with(&self, nodes: &[NodeVariable]) -> Result<Values> {
        self.nodes.complete(&self.values, nodes).await
    }

    pub fn admission(&self) -> Admission<'_> {
        let Self { server, discovery, nodes, ledger, topic, values, .. } = self;
        Admission { server, discovery, nodes, ledger, topic: &**topic, values }
    }

    pub fn cleanup(&self) -> Cleanup<'_> {
        Cleanup { cluster: &self.cluster, ledger: &self.ledger, has_kubelet: self.abilities.kubelet }
    }

    /// Catches up on the command that was running when labctl was interrupted.
    pub async fn catch_up(&self) -> Result<()> {
        let was_cut_short = self.recorder.history().was_cut_short();
        if was_cut_short && let Some((began, stdout)) = self.ground.shell_home().shell().last_output().await?
        {
            self.created().own(&stdout, began).await?;
        }
        Ok(())
    }

    fn created(&self) -> Created<'_> {
        Created { cluster: &self.cluster, discovery: &self.discovery, ledger: &self.ledger }
    }

    fn api_executor<'a>(&'a self, values: &'a Values) -> ApiExecutor<'a> {
        let Self { cluster, discovery, ledger, recorder, abilities, limits, .. } = self;
        ApiExecutor {
            cluster,
            discovery,
            ledger,
            recorder,
            values,
            has_kubelet: abilities.kubelet,
            offline: limits.offline,
        }
    }

    fn shell_executor<'a>(&'a self, values: &'a Values) -> ShellExecutor<'a> {
        let Self { ground, nodes, recorder, folder, .. } = self;
        ShellExecutor {
            ground: &**ground,
            nodes,
            recorder,
            folder,
            values,
            created: self.created(),
            abilities: self.abilities,
            limits: self.limits,
            release: Release::of_server(&self.server),
            is_open: false,
        }
    }
}
