//! The four programs of a control plane.

use std::fmt;

use crate::model::tuning::{self, Tuning};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Etcd,
    ApiServer,
    ControllerManager,
    Scheduler,
}

impl Component {
    /// Each stands after the one that it needs.
    pub const ALL: [Self; 4] = [Self::Etcd, Self::ApiServer, Self::ControllerManager, Self::Scheduler];

    /// The file's name, which the server also records as the manager of the fields that it writes.
    pub const fn program(self) -> &'static str {
        match self {
            Self::Etcd => "etcd",
            Self::ApiServer => "kube-apiserver",
            Self::ControllerManager => "kube-controller-manager",
            Self::Scheduler => "kube-scheduler",
        }
    }

    /// As topologies and exercises name it. They have no settings for etcd.
    pub fn tuned_as(self) -> Option<tuning::Component> {
        match self {
            Self::Etcd => None,
            Self::ApiServer => Some(tuning::Component::ApiServer),
            Self::ControllerManager => Some(tuning::Component::ControllerManager),
            Self::Scheduler => Some(tuning::Component::Scheduler),
        }
    }

    /// A program that listens first makes itself RSA keys, which slows the start.
    pub fn listens(self, tuning: &Tuning) -> bool {
        matches!(self, Self::Etcd | Self::ApiServer)
            || self.tuned_as().is_some_and(|it| tuning.metrics_ports.contains(&it))
    }

    fn needs(self) -> Option<Self> {
        match self {
            Self::Etcd => None,
            Self::ApiServer => Some(Self::Etcd),
            Self::ControllerManager | Self::Scheduler => Some(Self::ApiServer),
        }
    }

    /// What to start: the missing ones, and their clients, which may hold an old port or be backing off.
    pub fn to_start(running: &[Self]) -> Vec<Self> {
        let is_sound = |component| {
            std::iter::successors(Some(component), |link: &Self| link.needs())
                .all(|link| running.contains(&link))
        };
        Self::ALL.into_iter().filter(|component| !is_sound(*component)).collect()
    }

    pub fn list(components: &[Self]) -> String {
        components.iter().map(|component| component.program()).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.program())
    }
}

#[cfg(test)]
mod tests {
    use super::{Component::*, *};

    #[test]
    fn a_missing_component_takes_its_clients_with_it() {
        assert_eq!(Component::to_start(&Component::ALL), []);
        assert_eq!(Component::to_start(&[Etcd, ApiServer, Scheduler]), [ControllerManager]);
        assert_eq!(Component::to_start(&[Etcd, Scheduler]), [ApiServer, ControllerManager, Scheduler]);
        assert_eq!(Component::to_start(&[ApiServer, ControllerManager, Scheduler]), Component::ALL);
    }
}
