//! The topology's `pod-network` manifest, from a file or a URL.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use tokio::sync::OnceCell;

use super::HostsSite;
use crate::{
    base::{
        input::{Located, MAX_FILE_BYTES, Source},
        web,
    },
    provider::topology::Topology,
};

pub struct Manifest {
    place: Option<Located<String>>,
    topology: Source,
    folder: PathBuf,
    offline: bool,
    text: OnceCell<Source>,
}

impl Manifest {
    pub fn new(site: &HostsSite, topology: &Topology, offline: bool) -> Self {
        Self {
            place: topology.pod_network.clone(),
            topology: site.recipe.topology.clone(),
            folder: site.topology_folder().unwrap_or(".".as_ref()).to_owned(),
            offline,
            text: OnceCell::new(),
        }
    }

    pub fn is_named(&self) -> bool {
        self.place.is_some()
    }

    /// Fetches it at most once.
    pub async fn read(&self) -> Result<&Source> {
        self.text.get_or_try_init(|| self.fetch()).await
    }

    async fn fetch(&self) -> Result<Source> {
        let place = self.place.as_ref().context("there is no manifest")?;
        let at_its_line = |fault: &dyn std::fmt::Display| self.topology.error(place.line, fault);
        if !place.starts_with("https://") && !place.starts_with("http://") {
            let read = Source::read(&self.folder.join(place.as_str()));
            return Ok(
                read.map_err(|error| at_its_line(&error).hint("a path here starts at this file's folder"))?
            );
        }
        if self.offline {
            bail!(
                at_its_line(&"`--offline` rules out fetching the pod network")
                    .hint("save it, and name the file")
            );
        }
        let fetched = web::get_text(place, MAX_FILE_BYTES as usize).await;
        let (status, text) = fetched.context("cannot fetch the pod network")?;
        if status != 200 {
            bail!("cannot fetch the pod network: {} answered {status}", place.value);
        }
        Source::from_bytes(place, text.as_bytes())
    }
}
