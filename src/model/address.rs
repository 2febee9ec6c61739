//! Where objects are on a server.

use serde_json::Value;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text::url_part;

/// Ends a name whose rest the server is yet to choose, as in `note-*`.
pub const TO_BE_GENERATED: char = '*';

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

impl Resource {
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn is(&self, group: &str, plural: &str) -> bool {
        self.group() == group && self.plural == plural
    }

    pub fn is_namespace(&self) -> bool {
        self.is("", "namespaces")
    }

    pub fn is_definition(&self) -> bool {
        self.is("apiextensions.k8s.io", "customresourcedefinitions")
    }

    /// The path of the collection in a namespace, which a cluster-wide resource ignores.
    pub fn collection(&self, namespace: &str) -> String {
        let scope =
            if self.namespaced { format!("/namespaces/{}", url_part(namespace)) } else { String::new() };
        format!("{}{scope}/{}", api_root(&self.api_version), url_part(&self.plural))
    }
}

/// The path under which a version of a group is served.
pub fn api_root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", url_part(group), url_part(version)),
        None => format!("/api/{}", url_part(api_version)),
    }
}

/// Where one object is, or would be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub resource: Resource,
    pub namespace: String,
    pub name: String,
}

impl Address {
    /// Where an object of this resource is, by its own metadata.
    pub fn of(resource: &Resource, object: &Value) -> Self {
        let text = |key: &str| object["metadata"][key].as_str().unwrap_or_default().to_owned();
        Self { resource: resource.clone(), namespace: text("namespace"), name: text("name") }
    }

    /// The `generateName` of an object that has no name yet.
    pub fn name_prefix(&self) -> Option<&str> {
        self.name.strip_suffix(TO_BE_GENERATED)
    }

    /// Such as ` in namespace shop`, to follow the object's name. Empty for a cluster-wide object.
    pub fn whereabouts(&self) -> String {
        if self.resource.namespaced { format!(" in namespace {}", self.namespace) } else { String::new() }
    }

    pub fn collection(&self) -> String {
        self.resource.collection(&self.namespace)
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.collection(), url_part(&self.name))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.resource.kind.to_lowercase(), self.name)
    }
}

pub fn uid(object: &Value) -> Option<&str> {
    object["metadata"]["uid"].as_str()
}
