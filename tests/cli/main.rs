//! The binary, as users run it, against real control planes on loopback.

mod authored;
mod borrowed;
mod exercise;
mod export;
mod generated;
mod learner;
mod local;
#[path = "../support/mod.rs"]
mod support;
mod usage;

mod claims;
mod claims_access;
mod claims_dump;
mod claims_origin;
mod claims_reasons;
