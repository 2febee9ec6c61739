//! Views of the journal and of live objects. Nothing here does I/O.

pub mod claims;
pub mod claims_explained;
#[cfg(test)]
mod claims_tests;
pub mod expect;
pub mod log;
pub mod matrix;
mod page;
pub mod report;
pub mod steps;
pub mod task;

pub use page::{Page, Tone};
