//! The binary, as users run it, against real control planes on loopback.

#[path = "../support/mod.rs"]
mod support;
mod authored;
mod borrowed;
mod exercise;
mod usage;
