//! One file for each command, holding its arguments and what it does.

mod common;
pub mod download;
pub mod expect;
pub mod kubeconfig;
pub mod log;
pub mod reset;
pub mod run;
pub mod ssh;
pub mod status;
pub mod step;
pub mod teardown;
pub mod up;
mod up_flags;

pub use common::Common;
