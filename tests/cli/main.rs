//! The binary, as users run it, against real control planes on loopback.

#[path = "../support/mod.rs"]
mod support;
