//! Exercises, topologies and journal entries as plain data, with no I/O.

mod abilities;
mod address;
pub mod bash;
mod exchange;
pub mod exercise;
pub mod journal;
mod phase;
pub mod topology;
pub mod tuning;

pub use self::{
    abilities::{Abilities, ShellPlace},
    address::{Address, Resource, TO_BE_GENERATED, api_root, uid},
    exchange::Exchange,
    phase::Phase,
};
