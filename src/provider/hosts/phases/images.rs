//! The images that a node needs, pulled ahead of kubeadm and side by side.

use anyhow::Result;

use super::{Job, Phase};
use crate::{base::release::Release, model::topology::Role, provider::hosts::LONG};

pub async fn run(job: &Job<'_>, version: Release) -> Result<()> {
    let settings = job.hosts.settings();
    let script = job
        .script(Phase::Images, &[include_str!("images.sh")], LONG * 2)?
        .set("SETTINGS", settings.fingerprint())
        .set("VERSION", version)
        .set("IMAGE_MIRROR", settings.image_mirror().unwrap_or_default())
        .set("ROLE", if job.node.role == Role::Worker { "worker" } else { "control-plane" });
    job.line.say("pulling the images");
    job.perform(&script).await.map(drop)
}
