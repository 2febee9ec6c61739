//! Programs that labctl fetches: which package holds them, where that comes from, and the cache.

mod cache;
mod catalog;
pub mod disk;
mod mirror;
mod package;
mod platform;
mod stable;
mod transfer;
mod upstream;

use anyhow::Result;

pub use self::{
    cache::Cache,
    package::{BIN_DIR_HINT, KUBECTL, Package},
    stable::Resolver,
};
use self::{catalog::Content, platform::Platform};
use crate::base::{error::Failure, release::Release};

/// The patch that a release stands for. One that the catalogue has is never looked up.
pub async fn resolve(wanted: Release, resolver: Resolver) -> Result<Release> {
    upstream::require_servers(Platform::this()?, wanted)?;
    match catalog::newest(Content::Servers, wanted) {
        Some((release, _)) => Ok(release),
        None => resolver.newest_patch(wanted).await,
    }
}

/// The packages with the API server, the controller manager and the scheduler of an exact release.
pub fn servers(release: Release) -> Result<Vec<Package>, Failure> {
    match catalog::newest(Content::Servers, release) {
        Some((_, package)) => Ok(vec![package]),
        None => upstream::servers(Platform::this()?, release),
    }
}

pub fn kubectl(release: Release) -> Result<Package, Failure> {
    listed_kubectl(release).map_or_else(|| Ok(upstream::kubectl(Platform::this()?, release)), Ok)
}

/// The catalogue's newest kubectl of a release.
pub fn listed_kubectl(release: Release) -> Option<Package> {
    catalog::newest(Content::Kubectl, release).map(|(_, package)| package)
}

/// The catalogue's one etcd for its own releases, and upstream's choice for any other.
pub fn etcd(release: Release) -> Result<Package, Failure> {
    match catalog::newest(Content::Servers, release).and(catalog::etcd()) {
        Some(package) => Ok(package),
        None => upstream::etcd(Platform::this()?, release),
    }
}

/// `version` is such as `0.31.0`.
pub fn kind(version: &str) -> Result<Package, Failure> {
    Ok(upstream::kind(Platform::this()?, version))
}
