//! The packages that labctl knows, with their digests, so that a download needs no index and trusts no mirror.

use std::{env::consts, sync::LazyLock};

use super::component::Component;
use crate::base::{error::Failure, release::Release};

pub const PLATFORM: &str = "linux-64";
pub const KUBECTL: &str = "kubectl";

/// How to do without the packages.
pub const BIN_DIR_HINT: &str = "or install etcd, kube-apiserver, kube-controller-manager and kube-scheduler \
    in one folder, and pass it to `up` or `run` as `--bin-dir FOLDER`";

const SERVERS: [&str; 3] =
    [Component::ApiServer.program(), Component::ControllerManager.program(), Component::Scheduler.program()];
const ETCD: [&str; 1] = [Component::Etcd.program()];

static PACKAGES: LazyLock<Vec<Package>> = LazyLock::new(|| {
    let rows = include_str!("packages.txt").lines().filter(|line| !line.starts_with('#'));
    rows.map(|row| Package::parse(row).expect("the table is valid")).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Etcd,
    Servers,
    Kubectl,
}

#[derive(Clone, Copy, Debug)]
pub struct Package {
    pub content: Content,
    pub name: &'static str,
    pub version: &'static str,
    pub file: &'static str,
    pub bytes: usize,
    pub sha256: &'static str,
}

impl Package {
    fn parse(row: &'static str) -> Option<Self> {
        let [file, bytes, sha256] = row.split(' ').collect::<Vec<_>>()[..] else { return None };
        let (name, version) = file.rsplit_once('-')?.0.rsplit_once('-')?;
        let content = match name {
            "etcd" => Content::Etcd,
            "kubernetes-server" => Content::Servers,
            "kubernetes-client" => Content::Kubectl,
            _ => return None,
        };
        Some(Self { content, name, version, file, bytes: bytes.parse().ok()?, sha256 })
    }

    /// The programs that labctl takes from it.
    pub fn programs(&self) -> &'static [&'static str] {
        match self.content {
            Content::Etcd => &ETCD,
            Content::Servers => &SERVERS,
            Content::Kubectl => &[KUBECTL],
        }
    }

    /// Its folder in the cache. A release's servers and kubectl share one.
    pub fn folder(&self) -> String {
        let product = if self.content == Content::Etcd { "etcd" } else { "kubernetes" };
        format!("{product}-{}", self.version)
    }

    /// Whether it is in conda's newer format, and not a .tar.bz2.
    pub fn is_zstd(&self) -> bool {
        self.file.ends_with(".conda")
    }

    pub fn megabytes(&self) -> usize {
        self.bytes / 1_000_000
    }
}

impl std::fmt::Display for Package {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

/// One etcd serves every release.
pub fn etcd() -> Result<Package, Failure> {
    require_platform(consts::OS, consts::ARCH)?;
    Ok(*PACKAGES.iter().find(|package| package.content == Content::Etcd).expect("the table has etcd"))
}

/// The newest patch that `wanted` stands for, and its package.
pub fn kubernetes(content: Content, wanted: Release) -> Result<(Release, Package), Failure> {
    require_platform(consts::OS, consts::ARCH)?;
    newest(content, wanted)
}

fn releases(content: Content) -> impl Iterator<Item = (Release, Package)> {
    let packages = PACKAGES.iter().filter(move |package| package.content == content);
    packages.filter_map(|package| Some((package.version.parse().ok()?, *package)))
}

fn newest(content: Content, wanted: Release) -> Result<(Release, Package), Failure> {
    let patches = releases(content).filter(|(release, _)| wanted.covers(*release));
    patches.max_by_key(|(release, _)| *release).ok_or_else(|| {
        let known: Vec<_> = releases(content).map(|(_, package)| package.version).collect();
        Failure::usage(format!("labctl has no download of Kubernetes {wanted}"))
            .hint(format!("choose from: {}", known.join(", ")))
            .hint(BIN_DIR_HINT)
    })
}

fn require_platform(os: &str, arch: &str) -> Result<(), Failure> {
    if (os, arch) == ("linux", "x86_64") {
        return Ok(());
    }
    Err(Failure::unavailable(format!("labctl has no control plane to download for {os} on {arch}"))
        .hint("use a cluster that you have with `--kubeconfig FILE`")
        .hint(BIN_DIR_HINT))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(wanted: &str) -> Result<String, Failure> {
        newest(Content::Servers, wanted.parse().unwrap()).map(|(release, _)| release.to_string())
    }

    #[test]
    fn a_minor_means_its_newest_patch() {
        assert_eq!(patch("1.34").unwrap(), "1.34.3");
        assert_eq!(patch("1.34.0").unwrap(), "1.34.0");
        assert!(patch("1.27").unwrap_err().hints[0].contains("1.25.3, 1.29.4"));
    }

    #[test]
    fn every_release_has_a_kubectl_and_a_whole_digest() {
        let of = |content| releases(content).map(|(release, _)| release).collect::<Vec<_>>();
        assert_eq!(of(Content::Servers), of(Content::Kubectl));
        assert!(PACKAGES.iter().all(|package| hex::decode(package.sha256).unwrap().len() == 32));
    }

    #[test]
    fn another_platform_is_told_what_to_install() {
        let failure = require_platform("macos", "aarch64").unwrap_err();
        assert!(failure.message.ends_with("macos on aarch64"));
        assert!(failure.hints[1].contains("install etcd") && failure.hints[1].contains("--bin-dir"));
    }
}
