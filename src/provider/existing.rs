//! A cluster that somebody else runs, reached through their kubeconfig, which is only ever read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use kube::config::Kubeconfig;
use serde::{Deserialize, Serialize};

use super::Workspace;
use crate::{
    api::Cluster,
    base::{
        error::{Failure, suggest},
        files,
    },
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub kubeconfig: PathBuf,
    /// Fixed at `up`, so that a later `kubectl config use-context` cannot redirect the lab.
    pub context: String,
}

impl Site {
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

fn read(file: &Path) -> Result<Kubeconfig, Failure> {
    Kubeconfig::read_from(file)
        .map_err(|error| Failure::usage(format!("cannot use {}: {error}", file.display())))
}

pub struct Existing {
    site: Site,
    workspace: Workspace,
}

impl Existing {
    pub fn new(site: &Site, workspace: Workspace) -> Self {
        Self { site: site.clone(), workspace }
    }

    pub async fn connect(&self) -> Result<Cluster> {
        let cluster = Cluster::from_kubeconfig(Some(&self.site.kubeconfig), Some(&self.site.context)).await?;
        Ok(self.workspace.journalled(cluster))
    }

    /// Gives the lab a kubeconfig of its own that holds only its context, for kubectl to use and change.
    pub fn export_kubeconfig(&self) -> Result<()> {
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
