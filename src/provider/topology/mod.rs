//! Topologies: where a lab's cluster comes from.

mod check;

use std::path::Path;

use anyhow::{Result, bail};

use super::ProviderKind;
use crate::base::{
    error::{Failure, suggest},
    input::Source,
};
pub use crate::machine::ssh::is_plain_word;

pub type Topology = crate::model::topology::Topology<ProviderKind>;

const VERSION: u32 = 1;

pub const DEFAULT: &str = "local";

pub const SHIPPED: [(&str, &str); 3] = [
    ("local", include_str!("../../../topology/local.yaml")),
    ("pair", include_str!("../../../topology/pair.yaml")),
    ("solo", include_str!("../../../topology/solo.yaml")),
];

/// The text of a shipped topology or of a file, named so that it can be found from any folder.
pub fn find(name_or_path: &str) -> Result<Source> {
    if let Some((name, text)) = SHIPPED.iter().find(|(name, _)| *name == name_or_path) {
        return Source::from_bytes(name, text.as_bytes());
    }
    let path = Path::new(name_or_path);
    if !path.exists() {
        let failure = Failure::usage(format!("`{name_or_path}` is neither a shipped topology nor a file"));
        bail!(failure.hint(suggest(name_or_path, SHIPPED.map(|(name, _)| name))));
    }
    Source::read(&std::path::absolute(path)?)
}

impl Topology {
    pub fn parse(source: &Source) -> Result<Self> {
        let topology = source.versioned(VERSION)?;
        check::check(&topology, source)?;
        Ok(topology)
    }
}
