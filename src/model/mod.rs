//! Exercises, topologies and journal entries as plain data, with no I/O.

mod abilities;
mod address;
mod exchange;
pub mod exercise;
pub mod journal;
mod phase;
pub mod topology;

pub use self::{
    abilities::{Abilities, ShellPlace},
    address::{Address, Resource, api_root},
    exchange::Exchange,
    phase::Phase,
};
