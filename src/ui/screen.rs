//! What the terminal, pages and progress lines share.

use std::{
    io::{self, Write},
    sync::LazyLock,
};

use indicatif::MultiProgress;

use crate::base::{secrets, text};

pub(super) static LINES: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Runs `print` with the live lines out of its way.
pub(super) fn suspend<T>(print: impl FnOnce() -> T) -> T {
    LINES.suspend(print)
}

/// Makes text safe to show: no key or token, no control character. Secrets' values are masked as they are recorded.
pub fn clean(text: &str) -> String {
    text::printable(&secrets::mask_shapes(text)).into_owned()
}

/// The columns to fill: the terminal's, within what reads well, or 80 in a pipe.
pub fn width() -> usize {
    console::Term::stdout().size_checked().map_or(80, |(_, columns)| usize::from(columns).clamp(40, 120))
}

pub(super) fn write_err(line: &str) {
    // With stderr gone there is nobody left to tell.
    let _ = suspend(|| io::stderr().write_all(format!("{line}\n").as_bytes()));
}

/// A line of progress or advice on stderr.
pub fn note(message: impl AsRef<str>) {
    write_err(&clean(&secrets::mask(message.as_ref())));
}
