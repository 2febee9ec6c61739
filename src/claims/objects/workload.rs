//! An object that makes pods from a template: a StatefulSet, a Deployment, a Job and the like.

use serde::Deserialize;

use super::{Claim, Metadata, Pod};

/// No chart means more, and a mistyped number must not fill the memory.
const MAX_REPLICAS: u32 = 1000;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Workload {
    pub kind: String,
    pub metadata: Metadata,
    spec: Spec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    replicas: Option<u32>,
    ordinals: Ordinals,
    template: Pod,
    job_template: Option<Box<Workload>>,
    volume_claim_templates: Vec<Claim>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: u32,
}

impl Workload {
    pub const KINDS: [&str; 7] =
        ["StatefulSet", "Deployment", "ReplicaSet", "DaemonSet", "ReplicationController", "Job", "CronJob"];

    fn template(&self) -> &Pod {
        self.spec.job_template.as_ref().map_or(&self.spec.template, |job| job.template())
    }

    pub fn uses_claims(&self) -> bool {
        self.template().uses_claims() || !self.spec.volume_claim_templates.is_empty()
    }

    pub fn mounts(&self, claim: &str) -> bool {
        self.template().mounts().any(|mount| mount.claim == claim)
    }

    /// The number of the pod that the claim was made for, if one of the claim templates made it.
    pub fn ordinal_of(&self, claim: &str) -> Option<u32> {
        self.spec.volume_claim_templates.iter().find_map(|template| {
            claim.strip_prefix(&format!("{}-{}-", template.metadata.name, self.metadata.name))?.parse().ok()
        })
    }

    pub fn ordinals(&self) -> std::ops::Range<u32> {
        let start = self.spec.ordinals.start;
        start..start.saturating_add(self.spec.replicas.unwrap_or(1))
    }

    /// Each pod that it makes, with the claims made for that pod. One stands for all that have no claims of their own.
    pub fn offspring(&self) -> Vec<(Pod, Vec<Claim>)> {
        let named = |name: String| Metadata {
            name,
            namespace: self.metadata.namespace.clone(),
            ..Metadata::default()
        };
        if self.spec.volume_claim_templates.is_empty() {
            return vec![(self.template().instance(named(self.metadata.name.clone()), &[]), Vec::new())];
        }
        let replica = |ordinal| {
            let pod = format!("{}-{ordinal}", self.metadata.name);
            let templates = self.spec.volume_claim_templates.iter();
            let claims: Vec<Claim> = templates
                .map(|it| it.instance(format!("{}-{pod}", it.metadata.name), &self.kind, &self.metadata))
                .collect();
            (self.template().instance(named(pod), &claims), claims)
        };
        self.ordinals().take(MAX_REPLICAS as usize).map(replica).collect()
    }
}
