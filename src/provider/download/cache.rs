//! Downloaded programs. A program is in the cache whole and verified, or not at all.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use tokio::sync::Semaphore;

use super::{
    disk, mirror,
    package::{Package, Packing, Product},
    transfer,
};
use crate::{
    base::{
        error::{Failure, Kind},
        files,
    },
    ui::progress::Line,
};

/// How long to wait for another command's download of the same package.
const TURN_DEADLINE: Duration = Duration::from_secs(30 * 60);

/// The megabytes that decompressors may hold at once, however many releases are being fetched.
static UNPACKING: Semaphore = Semaphore::const_new(8);

pub struct Cache {
    root: PathBuf,
    offline: bool,
}

impl Cache {
    pub fn new(offline: bool) -> Result<Self> {
        Ok(Self { root: files::cache_dir()?, offline })
    }

    pub fn folder(&self, package: &Package) -> PathBuf {
        self.root.join(package.folder())
    }

    /// The path of a package's one program, which is fetched if need be.
    pub async fn program(&self, package: Package) -> Result<PathBuf> {
        let path = self.folder(&package).join(package.programs.concat());
        self.fill(&[package]).await.map(|()| path)
    }

    fn holds(&self, package: &Package) -> bool {
        let folder = self.folder(package);
        package.programs.iter().all(|program| folder.join(program).is_file())
    }

    /// The packages that would have to be downloaded. Offline, any is a refusal.
    pub fn lacking<'a>(&self, packages: &'a [Package]) -> Result<Vec<&'a Package>, Failure> {
        let lacking: Vec<&Package> = packages.iter().filter(|package| !self.holds(package)).collect();
        let Some(first) = lacking.first().filter(|_| self.offline) else { return Ok(lacking) };
        let names: Vec<String> = lacking.iter().map(ToString::to_string).collect();
        let hint = match packages.iter().find(|package| package.product == Product::Kubernetes) {
            Some(package) => format!("run `labctl download --kubernetes {}` while online", package.version),
            None => "run the same command once without `--offline`".to_owned(),
        };
        let failure =
            Failure::unavailable(format!("--offline is set, and the cache lacks {}", names.join(", ")));
        Err(failure.hint(hint).hint(first.way_round()))
    }

    pub async fn fill(&self, packages: &[Package]) -> Result<()> {
        let fetches = self.lacking(packages)?.into_iter().map(|package| async move {
            let fetched = self.fetch(package).await.with_context(|| format!("cannot download {package}"));
            fetched.map_err(|error| disk::blame_if_full(error, &self.root, "LABCTL_CACHE_DIR"))
        });
        futures::future::try_join_all(fetches).await.map(drop)
    }

    async fn fetch(&self, package: &Package) -> Result<()> {
        let line = Line::new(package.to_string());
        let (shelf, folder) = (self.root.join(package.platform.folder()), self.folder(package));
        fs::create_dir_all(&shelf).with_context(|| format!("cannot create {}", shelf.display()))?;
        let turn =
            take_turn(&shelf.join(format!(".{}-{}.lock", package.name, package.version)), &line).await?;
        if self.holds(package) {
            return Ok(());
        }
        // It has no name, so an interrupted download leaves nothing behind.
        let mut archive = tempfile::tempfile_in(&shelf)?;
        line.say(
            package.megabytes().map_or("downloading".to_owned(), |size| format!("downloading {size} MB")),
        );
        transfer::receive(package, &mut archive, &line).await.map_err(|error| match Failure::of(&error) {
            failure if failure.kind == Kind::Usage => failure,
            failure => failure.hint(mirror::HINT).hint(package.way_round()),
        })?;
        line.say("unpacking");
        let memory = UNPACKING.acquire_many(if package.packing == Packing::Conda { 8 } else { 4 }).await?;
        let package = package.clone();
        tokio::task::spawn_blocking(move || {
            let _held = (turn, memory);
            let unpacked = fs::create_dir_all(&folder).map_err(Into::into);
            unpacked
                .and_then(|()| transfer::unpack(archive, &package, &folder))
                .with_context(|| format!("cannot unpack into {}", folder.display()))
        })
        .await?
    }
}

/// Waits until no other process or task is fetching the package. The turn lasts while the file is open.
async fn take_turn(path: &Path, line: &Line) -> Result<File> {
    let file = files::append_private(path)?;
    let started = Instant::now();
    while started.elapsed() < TURN_DEADLINE {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => line.say("waiting for another download of it"),
            Err(TryLockError::Error(error)) => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    let failure = Failure::unavailable(format!("another command still holds {}", path.display()));
    bail!(failure.hint("resume or end the other labctl, then run the same command again"))
}
