//! For tests that interrupt labctl. A signal that comes after the command has ended tests nothing.

use std::{env, os::unix::process::ExitStatusExt, process::ExitStatus};

use rustix::process::Signal;

/// Whether the signal cut the command short. If not, the command must have succeeded.
#[track_caller]
pub fn landed(signal: Signal, status: ExitStatus) -> bool {
    let was_caught = signal == Signal::INT && status.code() == Some(130);
    let landed = was_caught || status.signal() == Some(signal.as_raw());
    assert!(landed || status.success(), "after {signal:?} labctl ended with {status}");
    landed
}

/// How many kills must land. `LABCTL_TEST_KILLS` asks for more.
pub fn wanted(at_least: usize) -> usize {
    env::var("LABCTL_TEST_KILLS").map_or(0, |kills| kills.parse().unwrap()).max(at_least)
}

/// `LABCTL_TEST_SEED` picks other moments.
pub fn seeded(default: u64) -> fastrand::Rng {
    let seed = env::var("LABCTL_TEST_SEED").map_or(default, |seed| seed.parse().unwrap());
    println!("LABCTL_TEST_SEED={seed}");
    fastrand::Rng::with_seed(seed)
}
