//! Exercises, topologies and journal entries as plain data, with no I/O.

mod address;
mod exchange;
pub mod exercise;
pub mod journal;
pub mod topology;

pub use self::{
    address::{Address, Resource, api_root},
    exchange::Exchange,
};
