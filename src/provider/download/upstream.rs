//! Where the makers of Kubernetes, etcd and kind publish their programs. Pure.

use super::{
    package::{BIN_DIR_HINT, ETCD, KUBECTL, Origin, Package, Packing, Product, SERVERS},
    platform::Platform,
};
use crate::base::{error::Failure, release::Release};

pub const RELEASES: &str = "https://dl.k8s.io/release";

/// The first whose API server takes the flags that a local lab gives it.
const OLDEST_MINOR: u16 = 20;

pub fn require_servers(platform: Platform, release: Release) -> Result<(), Failure> {
    if platform.os != "linux" {
        return Err(Failure::unavailable("Kubernetes publishes no control plane for macOS")
            .hint("`--topology kind` runs one on Docker or Podman")
            .hint(BIN_DIR_HINT));
    }
    if release.minor < OLDEST_MINOR {
        let failure = Failure::usage(format!("a local lab cannot run Kubernetes {release}"));
        return Err(failure.hint(format!("choose 1.{OLDEST_MINOR} or later")));
    }
    Ok(())
}

pub fn servers(platform: Platform, release: Release) -> Result<Vec<Package>, Failure> {
    require_servers(platform, release)?;
    Ok(SERVERS.map(|name| of_kubernetes(name, platform, release)).to_vec())
}

pub fn kubectl(platform: Platform, release: Release) -> Package {
    of_kubernetes(KUBECTL, platform, release)
}

fn of_kubernetes(name: &'static str, platform: Platform, release: Release) -> Package {
    let url = format!("{RELEASES}/v{release}/bin/{}/{}/{name}", platform.os, platform.arch);
    let origin = Origin::Upstream { sums: format!("{url}.sha256"), url };
    one_program(Product::Kubernetes, name, &release.to_string(), platform, origin)
}

/// The line of etcd that kubeadm installs with the release.
pub fn etcd(platform: Platform, release: Release) -> Result<Package, Failure> {
    require_servers(platform, release)?;
    let version = match release.minor {
        // etcd 3.4 refuses to start on Arm.
        ..=21 if platform.arch == "amd64" => "3.4.13",
        ..=33 => "3.5.21",
        34 => "3.6.5",
        35 => "3.6.6",
        36 => "3.6.8",
        37.. => "3.7.1",
    };
    let folder = format!("https://github.com/etcd-io/etcd/releases/download/v{version}");
    let url = format!("{folder}/etcd-v{version}-{}-{}.tar.gz", platform.os, platform.arch);
    let origin = Origin::Upstream { url, sums: format!("{folder}/SHA256SUMS") };
    Ok(Package { packing: Packing::TarGz, ..one_program(Product::Etcd, ETCD, version, platform, origin) })
}

pub fn kind(platform: Platform, version: &str) -> Package {
    let Platform { os, arch } = platform;
    let url =
        format!("https://github.com/kubernetes-sigs/kind/releases/download/v{version}/kind-{os}-{arch}");
    let origin = Origin::Upstream { sums: format!("{url}.sha256sum"), url };
    one_program(Product::Kind, "kind", version, platform, origin)
}

fn one_program(
    product: Product,
    name: &'static str,
    version: &str,
    platform: Platform,
    origin: Origin,
) -> Package {
    let version = version.to_owned();
    Package { product, name, version, platform, programs: vec![name], origin, packing: Packing::Bare }
}

/// A file's digest in a published list, which may also be the digest alone.
pub fn digest_in(sums: &str, file: &str) -> Option<String> {
    sums.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let digest = words.next().filter(|word| hex::decode(word).is_ok_and(|bytes| bytes.len() == 32))?;
        words
            .next()
            .is_none_or(|name| name.rsplit(['/', '*']).next() == Some(file))
            .then(|| digest.to_lowercase())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(package: &Package) -> &str {
        let Origin::Upstream { url, .. } = &package.origin else { panic!("it is from the channel") };
        url
    }

    #[test]
    fn arm_gets_its_own_files_and_the_etcd_of_the_release() {
        let (arm, release) = (Platform::of("linux", "aarch64").unwrap(), "1.37.1".parse().unwrap());
        assert_eq!(
            url(&servers(arm, release).unwrap()[0]),
            "https://dl.k8s.io/release/v1.37.1/bin/linux/arm64/kube-apiserver"
        );
        assert!(url(&etcd(arm, release).unwrap()).ends_with("/v3.7.1/etcd-v3.7.1-linux-arm64.tar.gz"));
        assert_eq!(etcd(arm, "1.21.9".parse().unwrap()).unwrap().version, "3.5.21");
    }

    #[test]
    fn a_mac_is_sent_to_kind() {
        let mac = Platform::of("macos", "aarch64").unwrap();
        assert!(servers(mac, Release::DEFAULT).unwrap_err().hints[0].contains("--topology kind"));
        assert!(url(&kind(mac, "0.31.0")).ends_with("/v0.31.0/kind-darwin-arm64"));
        assert!(Platform::of("freebsd", "x86_64").unwrap_err().hints[1].contains("--bin-dir"));
    }

    #[test]
    fn a_digest_is_taken_only_from_its_files_line() {
        let (a, b) = ("a".repeat(64), "B".repeat(64));
        assert_eq!(digest_in(&format!("{a}  x-arm\r\n{b} *bin/x\r\n"), "x"), Some(b.to_lowercase()));
        assert_eq!(digest_in(&a, "x"), Some(a.clone()));
        assert_eq!(digest_in(&format!("{a}  y"), "x"), None);
        assert_eq!(digest_in("<html>", "x"), None);
    }
}
