//! What a lab's journal holds, and what it says of the current run.

mod entry;
mod history;
mod masking;
mod possessions;
mod statement;

pub use self::{
    entry::*,
    history::{Clock, History, StepRun, entries_of_step},
    possessions::Possessions,
    statement::*,
};
