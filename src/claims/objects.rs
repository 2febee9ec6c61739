//! The parts of Kubernetes objects that bear on a claim. Other keys are skipped and any key may be
//! missing, so one set of types reads every release.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    origin::Manager,
    quantity::Quantity,
    selector::{Labels, Selector},
};

pub const BETA_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";
pub const ALPHA_ANNOTATION: &str = "volume.alpha.kubernetes.io/storage-class";

/// A namespace and a name.
pub type Key<'a> = (&'a str, &'a str);

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub labels: Labels,
    pub annotations: Annotations,
    pub finalizers: Vec<String>,
    pub owner_references: Vec<Reference>,
    pub managed_fields: Vec<Manager>,
}

impl Metadata {
    pub fn key(&self) -> Key<'_> {
        (&self.namespace, &self.name)
    }

    pub fn is_deleted(&self) -> bool {
        self.deletion_timestamp.is_some()
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct Annotations {
    #[serde(rename = "volume.beta.kubernetes.io/storage-class")]
    pub beta_class: Option<String>,
    #[serde(rename = "volume.alpha.kubernetes.io/storage-class")]
    pub alpha_class: Option<String>,
    #[serde(rename = "volume.kubernetes.io/storage-provisioner")]
    pub provisioner: Option<String>,
    #[serde(rename = "volume.beta.kubernetes.io/storage-provisioner")]
    pub beta_provisioner: Option<String>,
    #[serde(rename = "pv.kubernetes.io/migrated-to")]
    pub migrated_to: Option<String>,
    #[serde(rename = "volume.kubernetes.io/selected-node")]
    pub selected_node: Option<String>,
    #[serde(rename = "storageclass.kubernetes.io/is-default-class")]
    is_default: Option<String>,
    #[serde(rename = "storageclass.beta.kubernetes.io/is-default-class")]
    beta_is_default: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reference {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub controller: bool,
}

impl Reference {
    pub fn key(&self) -> Key<'_> {
        (&self.namespace, &self.name)
    }

    /// Whether this means `object`, and not an earlier object of the same name.
    pub fn is_to(&self, object: &Metadata) -> bool {
        self.name == object.name && (self.uid.is_empty() || object.uid.is_empty() || self.uid == object.uid)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(rename = "type")]
    pub name: String,
    pub status: String,
    pub reason: Option<String>,
    pub message: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Storage {
    pub storage: Option<Quantity>,
}

impl Storage {
    pub fn bytes(&self) -> u128 {
        self.storage.as_ref().map_or(0, |size| size.bytes)
    }

    pub fn text(&self) -> String {
        self.storage.clone().unwrap_or_default().to_string()
    }
}

/// What a claim asks of a volume, or what a volume offers, apart from size and class.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape<'a> {
    pub access_modes: &'a [String],
    pub volume_mode: &'a str,
    pub attributes_class: Option<&'a str>,
}

impl<'a> Shape<'a> {
    fn new(access_modes: &'a [String], mode: Option<&'a str>, attributes_class: Option<&'a str>) -> Self {
        let attributes_class = attributes_class.filter(|name| !name.is_empty());
        Self { access_modes, volume_mode: mode.unwrap_or("Filesystem"), attributes_class }
    }
}

/// The class that Kubernetes acts on, for claims and volumes alike: the annotation, else the field.
fn effective_class<'a>(metadata: &'a Metadata, field: Option<&'a str>) -> Option<&'a str> {
    metadata.annotations.beta_class.as_deref().or(field).filter(|class| !class.is_empty())
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub metadata: Metadata,
    pub spec: ClaimSpec,
    pub status: ClaimStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    pub storage_class_name: Option<String>,
    pub volume_name: String,
    pub resources: Resources,
    pub selector: Selector,
    access_modes: Vec<String>,
    volume_mode: Option<String>,
    volume_attributes_class_name: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Resources {
    pub requests: Storage,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimStatus {
    pub phase: String,
    pub capacity: Storage,
    pub conditions: Vec<Condition>,
    pub allocated_resource_statuses: ResizeStatus,
    pub current_volume_attributes_class_name: Option<String>,
    pub modify_volume_status: Option<ModifyStatus>,
}

#[derive(Debug, Default, Deserialize)]
pub struct ResizeStatus {
    pub storage: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ModifyStatus {
    pub status: String,
}

impl Claim {
    pub fn class(&self) -> Option<&str> {
        effective_class(&self.metadata, self.spec.storage_class_name.as_deref())
    }

    /// Whether the claim leaves its class open. An empty class is a choice, and is never defaulted.
    pub fn omits_class(&self) -> bool {
        self.spec.storage_class_name.is_none() && self.metadata.annotations.beta_class.is_none()
    }

    pub fn shape(&self) -> Shape<'_> {
        let spec = &self.spec;
        Shape::new(
            &spec.access_modes,
            spec.volume_mode.as_deref(),
            spec.volume_attributes_class_name.as_deref(),
        )
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Volume {
    pub metadata: Metadata,
    pub spec: VolumeSpec,
    pub status: Status,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct VolumeSpec {
    pub capacity: Storage,
    pub claim_ref: Option<Reference>,
    pub persistent_volume_reclaim_policy: String,
    storage_class_name: Option<String>,
    access_modes: Vec<String>,
    volume_mode: Option<String>,
    volume_attributes_class_name: Option<String>,
}

/// A volume's or a pod's status.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub phase: String,
    conditions: Vec<Condition>,
}

impl Volume {
    pub fn class(&self) -> Option<&str> {
        effective_class(&self.metadata, self.spec.storage_class_name.as_deref())
    }

    pub fn shape(&self) -> Shape<'_> {
        let spec = &self.spec;
        Shape::new(
            &spec.access_modes,
            spec.volume_mode.as_deref(),
            spec.volume_attributes_class_name.as_deref(),
        )
    }

    pub fn is_reserved_for(&self, claim: &Claim) -> bool {
        let reference = self.spec.claim_ref.as_ref();
        reference.is_some_and(|to| to.namespace == claim.metadata.namespace && to.is_to(&claim.metadata))
    }

    /// Whether any claim may take it.
    pub fn is_free(&self) -> bool {
        self.spec.claim_ref.is_none() && self.status.phase == "Available" && !self.metadata.is_deleted()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Class {
    pub metadata: Metadata,
    pub provisioner: String,
    volume_binding_mode: Option<String>,
}

impl Class {
    pub fn is_default(&self) -> bool {
        let annotations = &self.metadata.annotations;
        [&annotations.is_default, &annotations.beta_is_default]
            .iter()
            .any(|mark| mark.as_deref() == Some("true"))
    }

    pub fn binding_mode(&self) -> &str {
        self.volume_binding_mode.as_deref().unwrap_or("Immediate")
    }

    pub fn waits_for_consumer(&self) -> bool {
        self.binding_mode() == "WaitForFirstConsumer"
    }

    pub fn provisions(&self) -> bool {
        self.provisioner != "kubernetes.io/no-provisioner"
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Driver {
    pub metadata: Metadata,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub metadata: Metadata,
    spec: PodSpec,
    pub status: Status,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    node_name: String,
    volumes: Vec<PodVolume>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodVolume {
    name: String,
    persistent_volume_claim: Option<ClaimSource>,
    ephemeral: Option<serde::de::IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimSource {
    claim_name: String,
}

/// A claim that a pod mounts.
pub struct Mount {
    pub claim: String,
    pub ephemeral: bool,
}

impl Pod {
    pub fn mounts(&self) -> impl Iterator<Item = Mount> {
        self.spec.volumes.iter().filter_map(|volume| match &volume.persistent_volume_claim {
            Some(source) => Some(Mount { claim: source.claim_name.clone(), ephemeral: false }),
            None => volume
                .ephemeral
                .map(|_| Mount { claim: format!("{}-{}", self.metadata.name, volume.name), ephemeral: true }),
        })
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

/// An event of either API group.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    pub metadata: Metadata,
    #[serde(alias = "regarding")]
    pub involved_object: Reference,
    #[serde(rename = "type")]
    pub severity: String,
    pub reason: String,
    #[serde(alias = "note")]
    pub message: String,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Option<Timestamp>,
    event_time: Option<Timestamp>,
    series: Option<Series>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Series {
    last_observed_time: Option<Timestamp>,
}

impl Event {
    pub fn last_seen(&self) -> Option<Timestamp> {
        let in_series = self.series.as_ref().and_then(|series| series.last_observed_time);
        in_series.or(self.last_timestamp).or(self.event_time).or(self.metadata.creation_timestamp)
    }
}
