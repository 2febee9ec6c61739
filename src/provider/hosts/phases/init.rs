//! `kubeadm init`, and the way in to the cluster that it makes.

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::{Api, Job, Phase};
use crate::{base::release::Release, provider::hosts::LONG};

pub async fn run(job: &Job<'_>, version: Release) -> Result<()> {
    let config = job.hosts.settings().init_config(&job.node.name, job.fit.address, version);
    let script = job.script(Phase::Init, &[crate::provider::hosts::RESET, include_str!("init.sh")], LONG)?;
    job.perform(&script.set("VERSION", version).set("CONFIG", config)).await.map(drop)
}

pub async fn connect(job: &Job<'_>) -> Result<Api> {
    let (cluster, access) = job.hosts.open_tunnel(job.line).await?;
    job.hosts.update_record(|record| record.ca = Some(hex::encode(Sha256::digest(&access.ca))))?;
    Ok(Api { cluster, access })
}
