//! One download, and the programs that labctl takes from it.

use std::{fmt, path::PathBuf};

use super::platform::Platform;

pub const KUBECTL: &str = "kubectl";
pub const ETCD: &str = "etcd";
pub const SERVERS: [&str; 3] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/// How to do without the packages.
pub const BIN_DIR_HINT: &str = "or install etcd, kube-apiserver, kube-controller-manager and kube-scheduler \
    in one folder, and pass it to `up` or `run` as `--bin-dir FOLDER`";

#[derive(Clone, Debug)]
pub struct Package {
    pub(super) product: Product,
    pub(super) name: &'static str,
    pub(super) version: String,
    pub(super) platform: Platform,
    pub(super) programs: Vec<&'static str>,
    pub(super) origin: Origin,
    pub(super) packing: Packing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    Etcd,
    Kubernetes,
    Kind,
}

#[derive(Clone, Debug)]
pub enum Origin {
    /// A file of conda-forge's, whose digest labctl carries.
    Channel { file: &'static str, bytes: usize, sha256: &'static str },
    /// A file of the makers' own, whose digest they publish at `sums`.
    Upstream { url: String, sums: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// The file is the program.
    Bare,
    TarGz,
    TarBz2,
    Conda,
}

impl Package {
    /// Its folder in the cache. A release's servers and kubectl share one.
    pub(super) fn folder(&self) -> PathBuf {
        let product = match self.product {
            Product::Etcd => ETCD,
            Product::Kubernetes => "kubernetes",
            Product::Kind => "kind",
        };
        [self.platform.folder(), format!("{product}-{}", self.version)].iter().collect()
    }

    pub(super) fn file(&self) -> &str {
        match &self.origin {
            Origin::Channel { file, .. } => file,
            Origin::Upstream { url, .. } => url.rsplit('/').next().unwrap_or(url),
        }
    }

    pub(super) fn megabytes(&self) -> Option<usize> {
        match self.origin {
            Origin::Channel { bytes, .. } => Some(bytes / 1_000_000),
            Origin::Upstream { .. } => None,
        }
    }

    /// What a dry run says of it.
    pub fn plan_line(&self) -> String {
        format!("download {self}{}", self.megabytes().map(|size| format!(" ({size} MB)")).unwrap_or_default())
    }

    /// How to do without it.
    pub(super) fn way_round(&self) -> &'static str {
        if self.product == Product::Kind {
            "or put that kind, or a later one, on your PATH"
        } else {
            BIN_DIR_HINT
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}
