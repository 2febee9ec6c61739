//! For tests that interrupt labctl. A signal that comes after the command has ended tests nothing.

use std::{
    env, fs,
    os::unix::process::ExitStatusExt,
    process::{Child, ExitStatus},
    thread,
};

use rustix::process::Signal;

/// Whether the signal cut the command short. If not, the command must have succeeded.
#[track_caller]
pub fn landed(signal: Signal, status: ExitStatus) -> bool {
    let was_caught = signal == Signal::INT && status.code() == Some(130);
    let landed = was_caught || status.signal() == Some(signal.as_raw());
    assert!(landed || status.success(), "after {signal:?} labctl ended with {status}");
    landed
}

/// A script's background job starts with SIGINT ignored. Waits until that is over, or the command is.
pub fn await_listening(child: &Child) {
    let is_deaf = || {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
        let ignored = u64::from_str_radix(ignored.trim(), 16).unwrap();
        ignored >> (Signal::INT.as_raw() - 1) & 1 == 1 && !status.contains("(zombie)")
    };
    while is_deaf() {
        thread::yield_now();
    }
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
