//! What `labctl test` found, and the ways to show it.

mod github;
mod html;
mod junit;
mod markdown;
mod results;
mod summary;
pub mod terminal;

use std::path::Path;

use anyhow::Result;

pub use self::{
    github::annotations,
    results::{PageResult, ReadPage, Test, TestedPage, first_change},
};
use crate::ui::terminal::{document, json_text};

type Writer = fn(&Test) -> Result<String>;

/// Each report format, by its files' extension.
const FORMATS: [(&str, Writer); 4] = [
    ("xml", junit::write),
    ("json", |test| json_text(&document(test))),
    ("md", markdown::write),
    ("html", html::write),
];

pub fn writer_for(file: &Path) -> Result<Writer, String> {
    let extension = file.extension().unwrap_or_default();
    let found = FORMATS.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known));
    found
        .map(|(_, writer)| writer)
        .ok_or_else(|| format!("end its name in one of: .{}", FORMATS.map(|(known, _)| known).join(", .")))
}

#[cfg(test)]
mod tests;
