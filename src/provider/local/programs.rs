//! Where a lab's programs come from: the cache, or the user's `--bin-dir`.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use rustix::fs::Access;

use super::{
    LocalSite,
    cache::Cache,
    catalog::{self, Content, KUBECTL, Package},
    component::Component,
};
use crate::{
    base::{error::Failure, release::Release, text},
    ui::terminal,
};

const VERSION_DEADLINE: Duration = Duration::from_secs(30);

pub struct Programs {
    etcd_dir: PathBuf,
    servers_dir: PathBuf,
    /// None for a `--bin-dir`, whose programs must be asked.
    release: Option<Release>,
    /// What the cache must hold before they can run.
    pub packages: Vec<Package>,
}

impl Programs {
    /// Decides where each program is, and fetches nothing.
    pub fn locate(site: &LocalSite, cache: &Cache) -> Result<Self> {
        let mut packages = Vec::new();
        let mut cached = |package: Package| {
            packages.push(package);
            cache.folder(&package)
        };
        let (release, servers_dir) = match &site.bin_dir {
            Some(dir) => (None, checked_bin_dir(dir)?),
            None => {
                let (release, package) = catalog::kubernetes(Content::Servers, site.recipe.kubernetes)?;
                (Some(release), cached(package))
            }
        };
        let has_etcd = release.is_none() && is_program(&servers_dir.join(Component::Etcd.program()));
        let etcd_dir = if has_etcd { servers_dir.clone() } else { cached(catalog::etcd()?) };
        Ok(Self { etcd_dir, servers_dir, release, packages })
    }

    pub fn path(&self, component: Component) -> PathBuf {
        let dir = if component == Component::Etcd { &self.etcd_dir } else { &self.servers_dir };
        dir.join(component.program())
    }

    pub async fn release(&self) -> Result<Release> {
        match self.release {
            Some(release) => Ok(release),
            None => ask_release(&self.path(Component::ApiServer)).await,
        }
    }
}

pub async fn kubectl(site: &LocalSite, cache: &Cache) -> Result<PathBuf> {
    let package = match &site.bin_dir {
        None => catalog::kubernetes(Content::Kubectl, site.recipe.kubernetes)?.1,
        Some(dir) if is_program(&dir.join(KUBECTL)) => return Ok(std::path::absolute(dir.join(KUBECTL))?),
        Some(dir) => {
            let release = ask_release(&dir.join(Component::ApiServer.program())).await?;
            let lacking = |_| {
                Failure::unavailable(format!("labctl has no kubectl {release} to download"))
                    .hint(format!("put one in {}", dir.display()))
            };
            catalog::kubernetes(Content::Kubectl, Release { patch: None, ..release }).map_err(lacking)?.1
        }
    };
    cache.fill(&[package]).await?;
    Ok(cache.folder(&package).join(KUBECTL))
}

pub fn own_kubectl() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let Some(found) = std::env::split_paths(&path).map(|dir| dir.join(KUBECTL)).find(|file| is_program(file))
    else {
        let failure = Failure::unavailable("labctl has no kubectl to download for this server");
        bail!(failure.hint("put one of the server's release on your PATH"));
    };
    terminal::warn(format!(
        "labctl has no kubectl to download for this server, and uses {}",
        found.display()
    ));
    Ok(std::path::absolute(found)?)
}

fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

fn checked_bin_dir(dir: &Path) -> Result<PathBuf> {
    let needed =
        Component::ALL.into_iter().filter(|each| *each != Component::Etcd || catalog::etcd().is_err());
    let lacking: Vec<Component> = needed.filter(|each| !is_program(&dir.join(each.program()))).collect();
    if !lacking.is_empty() {
        let failure = Failure::usage(format!("{} lacks {}", dir.display(), Component::list(&lacking)));
        bail!(failure.hint("`--bin-dir` names a folder that holds these as executable files"));
    }
    Ok(std::path::absolute(dir)?)
}

async fn ask_release(api_server: &Path) -> Result<Release> {
    let mut command = tokio::process::Command::new(api_server);
    command.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
    let ask = async {
        let output = tokio::time::timeout(VERSION_DEADLINE, command.output()).await??;
        let release = String::from_utf8_lossy(&output.stdout).split_whitespace().find_map(Release::of_server);
        let said = [output.stdout, output.stderr].concat();
        release.with_context(|| format!("it printed `{}`", text::tail(&String::from_utf8_lossy(&said), 3)))
    };
    ask.await.with_context(|| format!("`{} --version` names no Kubernetes release", api_server.display()))
}
