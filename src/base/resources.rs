//! The cores and the memory of this computer.

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Lets timers end up to 2 ms late, in this thread and in all that it starts.
/// Go programs set thousands of far shorter ones, and on full cores each interrupts other work.
pub fn relax_timers() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::set_current_timer_slack(std::num::NonZero::new(2_000_000));
}

/// None on a system that does not say.
pub fn available_kilobytes() -> Option<usize> {
    let memory = std::fs::read_to_string("/proc/meminfo").ok()?;
    memory
        .lines()
        .find_map(|line| line.strip_prefix("MemAvailable:")?.trim_end_matches("kB").trim().parse().ok())
}
