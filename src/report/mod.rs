//! Views of a run: for the terminal, and as files. Nothing here does I/O.

pub mod expect;
pub mod export;
pub mod log;
pub mod matrix;
pub mod steps;
pub mod tally;
pub mod task;
