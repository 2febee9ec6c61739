//! Views of a run: for the terminal, and as files. Nothing here does I/O.

pub mod expect;
pub mod export;
mod junit;
pub mod log;
mod markup;
pub mod matrix;
pub mod pages;
pub mod steps;
pub mod tally;
pub mod task;
