//! Setting what a text says against what was measured, as pure functions.

mod check;
pub mod likeness;
pub mod verdict;

pub use check::compare;
