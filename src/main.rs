#![allow(dead_code, unused_imports)]
mod claims;
mod cluster;
mod error;
mod exercise;
mod files;
mod input;
mod lab;
mod name;
mod progress;
mod provider;
mod release;
mod render;
mod secrets;
mod terminal;
mod text;
mod topology;
mod web;

fn main() {}

/// Property tests use a fixed seed, so that a failure repeats. `PROPTEST_RNG_SEED` picks another.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    let mut config = Config { cases, failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(2016);
    }
    config
}
