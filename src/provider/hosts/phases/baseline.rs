//! Swap, kernel settings, containerd and the Kubernetes packages.

use anyhow::{Context, Result};

use super::{Job, Phase};
use crate::{
    base::release::Release,
    model::topology::ContainerdSource,
    provider::hosts::{
        LONG,
        settings::{UPSTREAM_CONTAINERD, UPSTREAM_RUNC},
    },
};

const PARTS: [&str; 3] =
    [include_str!("packages.sh"), include_str!("containerd.sh"), include_str!("baseline.sh")];

/// Returns the exact release that is installed.
pub async fn run(job: &Job<'_>) -> Result<Release> {
    let settings = job.hosts.settings();
    let (major, minor) = settings.oldest_containerd();
    let source = match settings.topology.containerd.as_deref() {
        Some(ContainerdSource::Distribution) => "distribution",
        Some(ContainerdSource::Upstream) => "upstream",
        None => "either",
    };
    let script = job
        .script(Phase::Baseline, &PARTS, LONG)?
        .set("LAB_NAME", &job.hosts.workspace.lab.name)
        .set("SETTINGS", settings.fingerprint())
        .set("REPOSITORY", settings.repository())
        .set("PACKAGE_VERSION", settings.package_version())
        .set("IMAGE_MIRROR", settings.image_mirror().unwrap_or_default())
        .set("CONTAINERD_SOURCE", source)
        .set("OLDEST_CONTAINERD", format!("{major}.{minor}"))
        .set("UPSTREAM_CONTAINERD", UPSTREAM_CONTAINERD)
        .set("UPSTREAM_RUNC", UPSTREAM_RUNC);
    job.line.say("applying the baseline");
    let report = job.perform(&script).await?;
    report.all("kubeadm").find_map(Release::of_server).context("the baseline installed no kubeadm")
}
