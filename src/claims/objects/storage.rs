//! Claims, volumes, classes and drivers.

use serde::Deserialize;

use super::{Condition, Metadata, Reference, Status};
use crate::claims::{quantity::Quantity, selector::Selector};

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
