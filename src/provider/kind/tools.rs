//! Finding a container engine that works, and a kind that suits the image.

use std::{env, path::PathBuf, process::Stdio, time::Duration};

use anyhow::{Result, bail};
use tokio::{process::Command, time::timeout};

use super::images::KindRelease;
use crate::{
    base::{error::Failure, files},
    machine::container::Engine,
    provider::download::{self, Cache, Package},
};

/// kind's own way to choose an engine. Left alone, it takes Docker whenever its client is installed.
pub const ENGINE_VARIABLE: &str = "KIND_EXPERIMENTAL_PROVIDER";

const VERSION_DEADLINE: Duration = Duration::from_secs(30);

pub async fn find_engine() -> Result<Engine> {
    let chosen = env::var(ENGINE_VARIABLE).ok().filter(|name| !name.is_empty());
    let candidates =
        Engine::ALL.into_iter().filter(|it| chosen.as_ref().is_none_or(|name| name == it.program()));
    let mut faults = Vec::new();
    for engine in candidates.filter(|engine| files::on_path(engine.program()).is_some()) {
        match engine.ask(&["info"]).await {
            // Podman's stand-in for the Docker client does not answer kind's questions as Docker would.
            Ok(info) if engine == Engine::Docker && info.contains("buildahVersion") => {}
            Ok(_) => return Ok(engine),
            Err(error) => faults.push(format!("\n  {error:#}")),
        }
    }
    let mut failure =
        Failure::unavailable(format!("kind needs Docker or Podman, and neither answers{}", faults.concat()));
    if !faults.is_empty() {
        failure = failure.hint("start the engine, and make sure that your user may use it");
    }
    failure
        .hints
        .extend(chosen.map(|name| format!("{ENGINE_VARIABLE} is set, so only `{name}` was looked for")));
    bail!(
        failure
            .hint("install Docker (Docker Desktop on macOS) or Podman, or use `--topology local` on Linux")
    )
}

pub struct Program {
    pub path: PathBuf,
    /// What the cache must hold before it can run.
    pub packages: Vec<Package>,
}

/// The user's own, unless it is older than the image. It fetches nothing.
pub async fn find_kind(needed: KindRelease, cache: &Cache) -> Result<Program> {
    if let Some(path) = files::on_path("kind") {
        let mut version = Command::new(&path);
        version.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
        if let Ok(Ok(output)) = timeout(VERSION_DEADLINE, version.output()).await
            && KindRelease::read(&String::from_utf8_lossy(&output.stdout)) >= Some(needed)
        {
            return Ok(Program { path, packages: Vec::new() });
        }
    }
    let package = download::kind(&needed.to_string())?;
    Ok(Program { path: cache.folder(&package).join("kind"), packages: vec![package] })
}
