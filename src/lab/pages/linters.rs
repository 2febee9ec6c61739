//! An API server and a kubectl for each release, started when a page first has a question for them.

use std::{
    cell::RefCell,
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use anyhow::Result;
use tokio::sync::{Mutex, OnceCell};

use super::setup;
use crate::{
    api::in_flight,
    base::{error::Failure, release::Release},
    lab::{
        Lab, LabRequest, Options,
        lifecycle::up,
        runner::{
            own_labs::{Ending, Runner},
            run,
        },
    },
    lint::{self, Kinds, Kubectl, Questions, Server},
    model::{
        Phase,
        exercise::{Exercise, ManifestText, Preconditions, SetupStep},
        journal::Examined,
    },
    provider::{self, ClusterFlags},
    ui::terminal,
};

pub struct Linters {
    bin_dir: Option<std::path::PathBuf>,
    options: Options,
    releases: RefCell<BTreeMap<Release, Rc<Linter>>>,
}

/// A failure is kept, so that every page gets it and nothing is tried again.
#[derive(Default)]
struct Linter {
    lab: Mutex<Option<Lab>>,
    kubectl: OnceCell<Result<Kubectl, Failure>>,
    server: OnceCell<Result<Server, Failure>>,
    setups: Mutex<HashMap<Vec<SetupStep>, Result<Kinds, Failure>>>,
}

impl Linters {
    pub fn new(order: &LabRequest, options: &Options) -> Self {
        let mut own = Options { limits: options.limits, ..Options::default() };
        own.policy.is_test = true;
        Self { bin_dir: order.cluster_flags.bin_dir.clone(), options: own, releases: RefCell::default() }
    }

    fn of(&self, release: Release) -> Rc<Linter> {
        self.releases.borrow_mut().entry(release).or_default().clone()
    }

    async fn kubectl<'a>(&self, linter: &'a Linter, release: Release) -> Result<&'a Kubectl> {
        let find = async || {
            let program = match self.bin_dir.as_ref().map(|it| it.join("kubectl")).filter(|it| it.exists()) {
                Some(own) => Ok(own),
                None => provider::kubectl_of(release, self.options.resolver()).await,
            };
            program.map(Kubectl::new).map_err(|error| Failure::of(&error))
        };
        Ok(linter.kubectl.get_or_init(find).await.as_ref().map_err(Clone::clone)?)
    }

    async fn server<'a>(&self, linter: &'a Linter, release: Release) -> Result<&'a Server> {
        let start = async || {
            let cluster_flags = ClusterFlags {
                kubernetes: Some(release),
                bin_dir: self.bin_dir.clone(),
                ..ClusterFlags::default()
            };
            let mut slot = linter.lab.lock().await;
            let (lab, _) =
                run::claim_lab("lint", &LabRequest { cluster_flags, exercise: None }, false, &self.options)
                    .await?;
            let requires = Preconditions { control_plane: Server::tuning(), ..Preconditions::default() };
            let lab = slot.insert(lab);
            up::bring_up(
                lab,
                &Exercise { name: "lint".to_owned(), requires, ..Exercise::default() },
                Phase::Ready,
            )
            .await?;
            Server::new(lab.provider()?.connect().await?.unrecorded(), lab.state.release().unwrap_or(release))
                .await
        };
        // Bringing a lab up is a large future, which would fill the stack of each caller.
        let server = linter
            .server
            .get_or_init(async || Box::pin(start()).await.map_err(|error| Failure::of(&error)))
            .await;
        Ok(server.as_ref().map_err(Clone::clone)?)
    }

    /// Asks kubectl while the server starts. Each page meets any trouble itself.
    pub async fn prepare(&self, release: Release, pages: impl Iterator<Item = &Questions>) {
        let linter = self.of(release);
        let ahead = async {
            let kubectl = self.kubectl(&linter, release).await?;
            in_flight(pages.map(|it| it.prepare(kubectl))).await
        };
        let _ = tokio::join!(self.server(&linter, release), ahead);
    }

    /// None if a question is for a server.
    pub async fn ask_only_kubectl(
        &self,
        release: Release,
        questions: &Questions,
    ) -> Result<Option<Vec<Examined>>> {
        questions.ask_only_kubectl(self.kubectl(&self.of(release), release).await?, release).await
    }

    /// The answers, and the release that gave them.
    pub async fn ask(
        &self,
        release: Release,
        questions: &Questions,
        steps: &[SetupStep],
    ) -> Result<(Vec<Examined>, Release)> {
        let linter = self.of(release);
        let (server, kubectl) = (self.server(&linter, release).await?, self.kubectl(&linter, release).await?);
        let mut setups = linter.setups.lock().await;
        if !setups.contains_key(steps) {
            setups.insert(
                steps.to_vec(),
                self.set_up(server, steps).await.map_err(|error| Failure::of(&error)),
            );
        }
        let kinds = setups[steps].clone();
        drop(setups);
        Ok((Box::pin(questions.ask(server, kubectl, &kinds?)).await?, server.release))
    }

    async fn set_up(&self, server: &Server, steps: &[SetupStep]) -> Result<Kinds> {
        let mut files = Vec::new();
        for step in steps {
            let SetupStep::Apply(path) = step else { continue };
            let sources = setup::manifests(path, server.release, self.options.resolver()).await?;
            files.extend(sources.into_iter().map(|source| ManifestText::of_file(source, Default::default())));
        }
        Ok(lint::set_up(&files, server).await?.map_err(setup::failure)?)
    }

    /// Ends the servers of these releases.
    pub async fn end(&self, runner: &Runner, is_done: impl Fn(Release) -> bool) {
        let done: Vec<_> =
            self.releases.borrow_mut().extract_if(.., |release, _| is_done(*release)).collect();
        for (_, linter) in done {
            let lab = linter.lab.lock().await.take();
            let Some(lab) = lab else { continue };
            if let Err(error) = runner.end(lab, Ending::TakeDown { keep_journal: false }).await {
                terminal::report(&Failure::of(&error));
            }
        }
    }
}
