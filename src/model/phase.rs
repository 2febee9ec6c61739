//! The points at which `up` can stop.

use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Hooks,
    Ssh,
    Preflight,
    Baseline,
    Images,
    Init,
    Join,
    PodNetwork,
    Ready,
}

impl Phase {
    pub const ALL: [Self; 9] = [
        Self::Hooks,
        Self::Ssh,
        Self::Preflight,
        Self::Baseline,
        Self::Images,
        Self::Init,
        Self::Join,
        Self::PodNetwork,
        Self::Ready,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hooks => "hooks",
            Self::Ssh => "ssh",
            Self::Preflight => "preflight",
            Self::Baseline => "baseline",
            Self::Images => "images",
            Self::Init => "init",
            Self::Join => "join",
            Self::PodNetwork => "pod-network",
            Self::Ready => "ready",
        }
    }
}

impl FromStr for Phase {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|phase| phase.name() == text)
            .ok_or_else(|| format!("`{text}` is not a phase"))
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
