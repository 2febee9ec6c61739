//! A cluster that somebody else runs, reached through their kubeconfig, which is only ever read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use kube::config::Kubeconfig;
use serde::{Deserialize, Serialize};

use super::{
    Plan, Provider, Workspace,
    blueprint::{Blueprint, Recipe},
    local,
};
use crate::{
    api::Cluster,
    base::{
        error::{Failure, suggest},
        files,
        release::Release,
    },
    machine::Nodes,
    model::{Abilities, Phase, ShellPlace},
    shell::{Home, Shell},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExistingSite {
    pub kubeconfig: PathBuf,
    /// Fixed at `up`, so that a later `kubectl config use-context` cannot redirect the lab.
    pub context: String,
}

impl ExistingSite {
    pub fn resolve(file: &Path, context: Option<&str>) -> Result<Self> {
        let kubeconfig = std::path::absolute(file)?;
        let config = read(&kubeconfig)?;
        let known = || config.contexts.iter().map(|context| &context.name);
        let context = context.or(config.current_context.as_deref()).unwrap_or_default();
        if !known().any(|name| name == context) {
            let lacks =
                if context.is_empty() { "current context".into() } else { format!("context `{context}`") };
            let failure = Failure::usage(format!("{} has no {lacks}", file.display()));
            bail!(failure.hint(format!("name one with `--context`; {}", suggest(context, known()))));
        }
        Ok(Self { context: context.to_owned(), kubeconfig })
    }
}

impl Blueprint for ExistingSite {
    fn abilities(&self) -> Abilities {
        Abilities {
            kubelet: true,
            login: false,
            borrowed: true,
            phases: false,
            shell: ShellPlace::ThisComputer,
            claim_resync: Abilities::STOCK_CLAIM_RESYNC,
        }
    }

    fn label(&self) -> String {
        format!("context {}", self.context)
    }

    fn open(&self, workspace: Workspace) -> Result<Box<dyn Provider>> {
        Ok(Box::new(Existing { site: self.clone(), workspace }))
    }

    fn recipe_mut(&mut self) -> Option<&mut Recipe> {
        None
    }
}

/// A client for a kubeconfig's cluster with no lab around it, and the name of the context that it uses.
pub async fn connect_to_context(file: &Path, context: Option<&str>) -> Result<(Cluster, String)> {
    let ExistingSite { context, .. } = ExistingSite::resolve(file, context)?;
    Ok((Cluster::from_kubeconfig(Some(file), Some(&context)).await?, context))
}

fn read(file: &Path) -> Result<Kubeconfig, Failure> {
    Kubeconfig::read_from(file)
        .map_err(|error| Failure::usage(format!("cannot use {}: {error}", file.display())))
}

struct Existing {
    site: ExistingSite,
    workspace: Workspace,
}

impl Existing {
    /// Gives the lab a kubeconfig of its own that holds only its context, for kubectl to use and change.
    fn export_kubeconfig(&self) -> Result<()> {
        let mut config = read(&self.site.kubeconfig)?;
        config.contexts.retain(|named| named.name == self.site.context);
        let context = config.contexts.first().and_then(|named| named.context.clone());
        let context = context.with_context(|| format!("the context `{}` is gone", self.site.context))?;
        config.clusters.retain(|named| named.name == context.cluster);
        config.auth_infos.retain(|named| Some(&named.name) == context.user.as_ref());
        config.current_context = Some(self.site.context.clone());
        files::create_private_dir(&self.workspace.private_dir)?;
        files::write_private(&self.workspace.kubeconfig(), serde_yaml::to_string(&config)?)
    }
}

#[async_trait(?Send)]
impl Provider for Existing {
    async fn plan_up(&self, _: Phase) -> Result<Plan<'_>> {
        let line =
            format!("use the cluster of {}, which meets the exercise's preconditions", self.site.label());
        Ok(Plan::default().then([line], async { self.export_kubeconfig() }))
    }

    async fn plan_down(&self, _forget: bool) -> Result<Plan<'_>> {
        Ok(Plan::default())
    }

    async fn abandon_if_harmless(&self) -> Result<bool> {
        Ok(true)
    }

    async fn connect(&self) -> Result<Cluster> {
        let cluster = Cluster::from_kubeconfig(Some(&self.site.kubeconfig), Some(&self.site.context)).await?;
        Ok(self.workspace.journalled(cluster))
    }

    fn shell_home(&self) -> &dyn Home {
        self
    }

    fn nodes(&self) -> Option<&dyn Nodes> {
        None
    }
}

#[async_trait(?Send)]
impl Home for Existing {
    fn shell(&self) -> Shell<'_> {
        Shell::on_this_computer(&self.workspace.id, &self.workspace.private_dir)
    }

    async fn open(&self, server: Option<Release>) -> Result<bool> {
        let kubectl = local::kubectl_for(server, self.workspace.offline).await?;
        self.shell().start_with(&kubectl, &self.workspace.kubeconfig()).await
    }

    async fn close(&self) -> Result<()> {
        self.shell().close().await
    }
}
