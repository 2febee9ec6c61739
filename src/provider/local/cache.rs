//! Downloaded programs. A program is in the cache whole and verified, or not at all.

use std::{
    env,
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use rattler_conda_types::{Channel, ChannelConfig};
use rattler_package_streaming::{read::stream_tar_bz2, seek::stream_conda_content};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::{
    catalog::{BIN_DIR_HINT, Content, PLATFORM, Package},
    disk,
};
use crate::{
    base::{error::Failure, files, web},
    ui::progress::Line,
};

const CHANNEL: &str = "conda-forge";
const MIRROR_VARIABLE: &str = "LABCTL_CHANNEL";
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
        Ok(Self { root: files::cache_dir()?.join(PLATFORM), offline })
    }

    pub fn folder(&self, package: &Package) -> PathBuf {
        self.root.join(package.folder())
    }

    fn holds(&self, package: &Package) -> bool {
        let folder = self.folder(package);
        package.programs().iter().all(|program| folder.join(program).is_file())
    }

    /// The packages that would have to be downloaded. Offline, any is a refusal.
    pub fn lacking(&self, packages: &[Package]) -> Result<Vec<Package>, Failure> {
        let lacking: Vec<Package> = packages.iter().filter(|package| !self.holds(package)).copied().collect();
        if !self.offline || lacking.is_empty() {
            return Ok(lacking);
        }
        let names: Vec<String> = lacking.iter().map(Package::to_string).collect();
        let release = packages.iter().find(|package| package.content != Content::Etcd);
        let flag = release.map(|package| format!(" --kubernetes {}", package.version)).unwrap_or_default();
        Err(Failure::unavailable(format!("--offline is set, and the cache lacks {}", names.join(", ")))
            .hint(format!("run `labctl download{flag}` while online"))
            .hint(BIN_DIR_HINT))
    }

    pub async fn fill(&self, packages: &[Package]) -> Result<()> {
        let lacking = self.lacking(packages)?;
        let fetches = lacking.into_iter().map(|package| async move {
            let fetched = self.fetch(package).await.with_context(|| format!("cannot download {package}"));
            fetched.map_err(|error| disk::blame_if_full(error, &self.root, "LABCTL_CACHE_DIR"))
        });
        futures::future::try_join_all(fetches).await.map(drop)
    }

    async fn fetch(&self, package: Package) -> Result<()> {
        let url = format!("{}/{PLATFORM}/{}", channel_url()?.trim_end_matches('/'), package.file);
        let line = Line::new(package.to_string());
        let folder = self.folder(&package);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let turn = take_turn(&self.root.join(format!(".{}.lock", package.file)), &line).await?;
        if self.holds(&package) {
            return Ok(());
        }
        // It has no name, so an interrupted download leaves nothing behind.
        let mut archive = tempfile::tempfile_in(&folder)?;
        line.say(format!("downloading {} MB", package.megabytes()));
        receive(&url, &package, &mut archive, &line).await.map_err(|error| {
            Failure::of(&error)
                .hint(format!(
                    "try again; HTTPS_PROXY names a proxy, and {MIRROR_VARIABLE} a mirror of {CHANNEL}"
                ))
                .hint(BIN_DIR_HINT)
        })?;
        line.say("unpacking");
        let memory = UNPACKING.acquire_many(if package.is_zstd() { 8 } else { 4 }).await?;
        tokio::task::spawn_blocking(move || {
            let _held = (turn, memory);
            unpack(archive, &package, &folder)
                .with_context(|| format!("cannot unpack into {}", folder.display()))
        })
        .await?
    }
}

fn channel_url() -> Result<String> {
    let Some(mirror) = env::var(MIRROR_VARIABLE).ok().filter(|mirror| !mirror.is_empty()) else {
        let config = ChannelConfig::default_with_root_dir(PathBuf::from("/"));
        return Ok(Channel::from_str(CHANNEL, &config)?.base_url.to_string());
    };
    if !mirror.starts_with("https://") && !mirror.starts_with("http://") {
        let failure = Failure::usage(format!("{MIRROR_VARIABLE} is not an http or https URL"));
        bail!(failure.hint(format!("give the address of the folder that holds {PLATFORM}/")));
    }
    Ok(mirror)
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

async fn receive(url: &str, package: &Package, archive: &mut File, line: &Line) -> Result<()> {
    let answer = web::get(url).await?;
    if answer.status() != 200 {
        bail!("the channel answered {} for {}", answer.status(), package.file);
    }
    let (mut digest, mut received) = (Sha256::new(), 0);
    let store = |chunk: &[u8]| {
        digest.update(chunk);
        received += chunk.len();
        line.tick(format!("downloading, {} of {} MB", received / 1_000_000, package.megabytes()));
        archive.write_all(chunk).context("cannot write to the cache")
    };
    answer.stream(package.bytes, store).await?;
    if received < package.bytes {
        bail!("the answer was cut short, at {received} of {} bytes", package.bytes);
    }
    let digest = hex::encode(digest.finalize());
    if digest != package.sha256 {
        bail!("it has the wrong SHA-256 digest\n  expected {}\n  received {digest}", package.sha256);
    }
    Ok(archive.rewind()?)
}

fn unpack(archive: File, package: &Package, folder: &Path) -> Result<()> {
    let archive = BufReader::new(archive);
    let stream: Box<dyn Read> = if package.is_zstd() {
        Box::new(stream_conda_content(archive)?.into_inner())
    } else {
        Box::new(stream_tar_bz2(archive).into_inner())
    };
    let mut wanted = package.programs().to_vec();
    for entry in tar::Archive::new(stream).entries()? {
        let mut entry = entry?;
        let path = entry.path()?;
        if let Some(index) = wanted.iter().position(|program| path == Path::new("bin").join(program)) {
            publish(&mut entry, &folder.join(wanted.swap_remove(index)))?;
        }
        if wanted.is_empty() {
            return Ok(());
        }
    }
    bail!("the package lacks {}", wanted.join(", "))
}

fn publish(content: &mut impl Read, program: &Path) -> io::Result<()> {
    // The name is fixed, so that the next turn writes over what a killed one left.
    let draft = program.with_extension("partial");
    let mut write = || {
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o755).open(&draft)?;
        let mut writer = BufWriter::with_capacity(256 << 10, file);
        io::copy(content, &mut writer)?;
        writer.into_inner()?.sync_data()?;
        fs::rename(&draft, program)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}
