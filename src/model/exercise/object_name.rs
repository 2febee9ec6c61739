//! Objects as kubectl users name them: `pvc/data`, or `storageclass` for all of a kind.

use std::fmt;

use super::{Template, Values};
use crate::base::text::shell_word;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectName {
    /// A plural, singular or short name, with or without `.group`.
    pub resource: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
}

impl ObjectName {
    pub fn parse(text: &str, namespace: Option<&str>) -> Option<Self> {
        let (resource, name) =
            text.split_once('/').map_or((text, None), |(resource, name)| (resource, Some(name)));
        let plain =
            !resource.is_empty() && resource.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        (plain && name.is_none_or(|name| !name.is_empty() && !name.contains('/'))).then(|| Self {
            resource: resource.to_ascii_lowercase(),
            name: name.map(str::to_owned),
            namespace: namespace.map(str::to_owned),
        })
    }

    pub fn fill(&self, values: &Values) -> Self {
        let fill = |text: &Option<String>| text.clone().map(|text| Template(text).fill(values));
        Self { resource: self.resource.clone(), name: fill(&self.name), namespace: fill(&self.namespace) }
    }

    pub fn is_claim(&self) -> bool {
        matches!(self.resource.as_str(), "pvc" | "persistentvolumeclaim" | "persistentvolumeclaims")
    }

    /// The object as arguments of kubectl.
    pub fn arguments(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!(" -n {}", shell_word(namespace)));
        shell_word(&self.to_string()) + &namespace.unwrap_or_default()
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}/{name}", self.resource),
            None => f.write_str(&self.resource),
        }
    }
}
