//! What a lab can do, which is all that the rest of labctl knows of its provider.

use std::time::Duration;

use super::exercise::Need;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abilities {
    /// Pods really run.
    pub kubelet: bool,
    /// labctl can run commands on the nodes.
    pub login: bool,
    /// The cluster is somebody else's, so the lab owns only the exercise's objects.
    pub borrowed: bool,
    /// `up` takes `--until`.
    pub phases: bool,
    /// A new lab takes seconds, and many can stand side by side.
    pub cheap: bool,
    pub shell: ShellPlace,
    /// How often the volume controller looks at claims again.
    pub claim_resync: Duration,
}

/// Where an exercise's commands run. There is no default, since the user's computer must never be one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShellPlace {
    ThisComputer,
    Node,
}

impl Abilities {
    pub const STOCK_CLAIM_RESYNC: Duration = Duration::from_secs(15);

    /// Why the lab cannot meet a need, if it cannot.
    pub fn lacks(self, need: Need) -> Option<&'static str> {
        match need {
            _ if !self.kubelet => Some("it needs a real node, and a local lab has none"),
            Need::Node if !self.login => Some("it needs a login on a node, and a kubeconfig gives none"),
            Need::Node | Need::Kubelet => None,
        }
    }
}
