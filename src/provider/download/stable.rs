//! What `latest` and `1.37` stand for, asked of upstream and remembered in the cache.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::{mirror, upstream};
use crate::{
    base::{
        error::Failure,
        files::{self, Stored},
        release::{LATEST, Release},
        web,
    },
    ui::{progress, terminal},
};

/// `releases.json`: what each name last stood for.
#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    names: BTreeMap<String, Release>,
}

impl Stored for Remembered {
    const VERSION: u32 = 1;
}

#[derive(Clone, Copy)]
pub struct Resolver {
    pub offline: bool,
    /// It remembers nothing new.
    pub dry_run: bool,
}

impl Resolver {
    pub async fn latest(self) -> Result<Release> {
        self.look_up(None).await
    }

    pub async fn newest_patch(self, wanted: Release) -> Result<Release> {
        if wanted.patch.is_some() { Ok(wanted) } else { self.look_up(Some(wanted)).await }
    }

    async fn look_up(self, minor: Option<Release>) -> Result<Release> {
        let name = minor.map_or(LATEST.to_owned(), |minor| minor.to_string());
        let known = remembered()?.names.get(&name).copied();
        if self.offline {
            let unknown = format!("--offline is set, and labctl has not yet looked up Kubernetes {name}");
            let hint = format!("run `labctl download --kubernetes {name}` while online");
            return Ok(known.ok_or_else(|| Failure::unavailable(unknown).hint(hint))?);
        }
        let asked = progress::waiting_for(&format!("for the number of Kubernetes {name}"), ask(minor)).await;
        let release = match (asked.with_context(|| format!("cannot look up Kubernetes {name}")), known) {
            (Ok(Some(release)), _) => release,
            (Ok(None), _) => bail!(no_such_release(&name)),
            (Err(error), Some(known)) => {
                terminal::warn(format!("{error:#}; going on with {known}"));
                known
            }
            (Err(error), None) => bail!(Failure::of(&error).hint(mirror::HINT)),
        };
        if !self.dry_run && known != Some(release) {
            let mut remembered = remembered()?;
            remembered
                .names
                .extend([name, Release { patch: None, ..release }.to_string()].map(|it| (it, release)));
            std::fs::create_dir_all(files::cache_dir()?)?;
            remembered.store(&file()?)?;
        }
        Ok(release)
    }
}

pub fn no_such_release(name: &str) -> Failure {
    Failure::usage(format!("there is no Kubernetes {name} to download"))
        .hint("`--kubernetes latest` is the newest release, and a name such as 1.34 that release's newest patch")
        .hint(super::BIN_DIR_HINT)
}

/// None if upstream knows no such release.
async fn ask(minor: Option<Release>) -> Result<Option<Release>> {
    let marker = minor.map_or("stable.txt".to_owned(), |minor| format!("stable-{minor}.txt"));
    match web::get_text(&mirror::of(&format!("{}/{marker}", upstream::RELEASES))?, 4096).await? {
        (200, text) => {
            let is_meant = |it: &Release| it.patch.is_some() && minor.is_none_or(|minor| minor.covers(*it));
            text.parse()
                .ok()
                .filter(is_meant)
                .map(Some)
                .with_context(|| format!("{marker} names no such release"))
        }
        (404, _) => Ok(None),
        (status, _) => bail!("the server answered {status} for {marker}"),
    }
}

/// A damaged file is as good as none, since everything in it can be asked again.
fn remembered() -> Result<Remembered> {
    Ok(Remembered::load(&file()?).ok().flatten().unwrap_or_default())
}

fn file() -> Result<PathBuf> {
    Ok(files::cache_dir()?.join("releases.json"))
}
