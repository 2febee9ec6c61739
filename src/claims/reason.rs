//! What a cause means to a script: its name, and whether the claim can bind.

use serde::{Deserialize, Serialize};

use super::cause::Cause;

/// A cause's stable name, for scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    NoClass,
    ClassNotFound,
    WaitingForProvisioner,
    WaitingForConsumer,
    WaitingForScheduler,
    SchedulerBypassed,
    ConsumerUnschedulable,
    NoMatchingVolume,
    VolumeNotFound,
    Binding,
    Lost,
    TerminatingInUse,
    Terminating,
    NotMade,
    SelectorNotProvisioned,
    WaitingForPopulator,
    DataSourceNotReady,
    SelectedNodeGone,
    ConsumerNotCreated,
    Refused,
    #[serde(other)]
    Unknown,
}

impl Cause<'_> {
    pub fn reason(&self) -> Reason {
        match self {
            Self::NoClass => Reason::NoClass,
            Self::ClassNotFound(_) => Reason::ClassNotFound,
            Self::WaitingForProvisioner(_) => Reason::WaitingForProvisioner,
            Self::WaitingForConsumer { .. } => Reason::WaitingForConsumer,
            Self::WaitingForScheduler(_) => Reason::WaitingForScheduler,
            Self::SchedulerBypassed(_) => Reason::SchedulerBypassed,
            Self::ConsumerUnschedulable(_) => Reason::ConsumerUnschedulable,
            Self::NoMatchingVolume(_) => Reason::NoMatchingVolume,
            Self::VolumeNotFound => Reason::VolumeNotFound,
            Self::Binding(_) => Reason::Binding,
            Self::Lost => Reason::Lost,
            Self::TerminatingInUse(_) => Reason::TerminatingInUse,
            Self::Terminating => Reason::Terminating,
            Self::SelectorNotProvisioned(_) => Reason::SelectorNotProvisioned,
            Self::WaitingForPopulator(_) => Reason::WaitingForPopulator,
            Self::DataSourceNotReady(..) => Reason::DataSourceNotReady,
            Self::SelectedNodeGone(_) => Reason::SelectedNodeGone,
            Self::ConsumerNotCreated(_) => Reason::ConsumerNotCreated,
            Self::Refused(_) => Reason::Refused,
            Self::Reported(reason, _) => *reason,
            Self::NoStatus | Self::RequestNotShown | Self::Needs(_) => Reason::Unknown,
        }
    }

    /// `None` where that is up to a program that labctl cannot see into, or to objects that it lacks.
    pub fn would_bind(&self) -> Option<bool> {
        match self {
            Self::Binding(_) => Some(true),
            Self::WaitingForConsumer { starved } => starved.then_some(false),
            Self::WaitingForProvisioner(provisioner) => provisioner.is_hopeless().then_some(false),
            Self::Reported(Reason::WaitingForConsumer | Reason::WaitingForScheduler, _)
            | Self::WaitingForScheduler(_)
            | Self::WaitingForPopulator(_)
            | Self::Terminating
            | Self::TerminatingInUse(_)
            | Self::NoStatus
            | Self::RequestNotShown
            | Self::Needs(_) => None,
            Self::NoClass
            | Self::ClassNotFound(_)
            | Self::SchedulerBypassed(_)
            | Self::ConsumerUnschedulable(_)
            | Self::ConsumerNotCreated(_)
            | Self::NoMatchingVolume(_)
            | Self::VolumeNotFound
            | Self::SelectorNotProvisioned(_)
            | Self::DataSourceNotReady(..)
            | Self::SelectedNodeGone(_)
            | Self::Refused(_)
            | Self::Reported(..)
            | Self::Lost => Some(false),
        }
    }
}
