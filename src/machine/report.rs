//! What a script of labctl's own found out.

use std::{fmt::Display, str::FromStr};

use anyhow::{Context, Result};

/// A script's standard output: as a rule, `KEY VALUE` lines.
pub struct Report(pub String);

impl Report {
    pub fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix(' '))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.all(key).next().map(str::to_owned)
    }

    /// The values that can be read as a `T`.
    pub fn each<T: FromStr>(&self, key: &str) -> Vec<T> {
        self.all(key).filter_map(|value| value.parse().ok()).collect()
    }

    pub fn required<T: FromStr<Err: Display>>(&self, key: &str) -> Result<T> {
        let value = self.all(key).next().with_context(|| format!("the host did not report its {key}"))?;
        value.parse().map_err(|error| anyhow::anyhow!("the host reported `{value}` as its {key}: {error}"))
    }
}
