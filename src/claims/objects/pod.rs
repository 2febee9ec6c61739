//! A pod, as a user of claims.

use serde::Deserialize;

use super::{Claim, Condition, Metadata, Status};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    spec: PodSpec,
    pub status: Status,
    /// Only its name is known, from the `describe` text of a claim.
    #[serde(rename = "labctl/hearsay")]
    pub is_hearsay: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    node_name: String,
    volumes: Vec<PodVolume>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodVolume {
    name: String,
    persistent_volume_claim: Option<ClaimSource>,
    ephemeral: Option<Box<EphemeralSource>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimSource {
    claim_name: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EphemeralSource {
    volume_claim_template: Claim,
}

/// A claim that a pod mounts.
pub struct Mount<'a> {
    pub claim: String,
    /// The template of an ephemeral volume.
    pub ephemeral: Option<&'a Claim>,
}

impl Pod {
    pub fn mounts(&self) -> impl Iterator<Item = Mount<'_>> {
        self.spec.volumes.iter().filter_map(|volume| match &volume.ephemeral {
            Some(source) => Some(Mount {
                claim: format!("{}-{}", self.metadata.name, volume.name),
                ephemeral: Some(&source.volume_claim_template),
            }),
            None => Some(Mount {
                claim: volume.persistent_volume_claim.as_ref()?.claim_name.clone(),
                ephemeral: None,
            }),
        })
    }

    /// The pod that this template gives, with further claims to mount.
    pub fn instance(&self, metadata: Metadata, claims: &[Claim]) -> Self {
        let mut pod = Self { metadata, ..self.clone() };
        pod.spec.volumes.extend(claims.iter().map(|claim| PodVolume {
            persistent_volume_claim: Some(ClaimSource { claim_name: claim.metadata.name.clone() }),
            ..PodVolume::default()
        }));
        pod
    }

    pub fn mount_too(&mut self, other: Self) {
        self.spec.volumes.extend(other.spec.volumes);
    }

    pub fn uses_claims(&self) -> bool {
        self.mounts().next().is_some()
    }

    pub fn node(&self) -> Option<&str> {
        Some(self.spec.node_name.as_str()).filter(|node| !node.is_empty())
    }

    pub fn has_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }

    /// The scheduler's words, if it tried to place the pod and could not.
    pub fn scheduling_failure(&self) -> Option<&str> {
        let failed = |condition: &&Condition| condition.name == "PodScheduled" && condition.status == "False";
        let condition = self.status.conditions.iter().find(failed)?;
        Some(condition.message.as_deref().or(condition.reason.as_deref()).unwrap_or("no reason given"))
    }
}
