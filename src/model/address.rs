//! Where objects are on a server.

use serde_json::Value;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text::url_part;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

impl Resource {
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
