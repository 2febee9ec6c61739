//! How a node's files and servers stand, and what follows from that. Pure.

use std::{collections::BTreeMap, str::FromStr, time::Duration};

use anyhow::Result;

use crate::machine::Report;

pub(super) const API_SERVER_MANIFEST: &str = "/etc/kubernetes/manifests/kube-apiserver.yaml";

/// How long a control plane may take to come back after its host has booted, or its files were put back.
const BOOT_TIME: Duration = Duration::from_secs(240);
/// For the kubelet to see an edit, the old server to end and the new one to start.
const RESTART_TIME: Duration = Duration::from_secs(90);
/// For a server that runs, and has long had its files.
const ANSWER_TIME: Duration = Duration::from_secs(10);
/// A program that is younger may not have taken up its work.
const WARM_UP: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SavedCopy {
    #[default]
    None,
    /// The cluster that it was taken of is no longer on the host.
    Foreign,
    /// Another release of kubeadm was installed since.
    Outdated,
    Usable,
}

impl FromStr for SavedCopy {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "none" => Ok(Self::None),
            "foreign" => Ok(Self::Foreign),
            "outdated" => Ok(Self::Outdated),
            "usable" => Ok(Self::Usable),
            _ => Err("it is not a known state"),
        }
    }
}

/// What the API server's edited manifest has it encrypt, where the saved one does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encryption {
    Secrets,
    /// Other kinds too, as far as labctl can tell.
    More,
}

#[derive(Clone, Debug, Default)]
pub struct Inspection {
    pub copy: SavedCopy,
    /// The SHA-256 of the node's CA.
    pub ca: Option<String>,
    /// There is no sign of any cluster.
    pub is_vacant: bool,
    /// Paths that were changed or removed, and paths that were added.
    pub(super) altered: Vec<String>,
    pub(super) added: Vec<String>,
    /// Services that nothing is about to start.
    pub(super) stopped: Vec<String>,
    /// Servers that still run from an earlier manifest.
    pub(super) stale: Vec<String>,
    pub(super) encryption: Option<Encryption>,
    /// etcd has held something that was encrypted so.
    has_encrypted: bool,
    /// The kubelet or servers that end as they start, or that have no manifest.
    failing: Vec<String>,
    /// The node's servers, and for how long each has run.
    servers: BTreeMap<String, Option<Duration>>,
    edited_ago: Duration,
    kubelet_age: Duration,
    /// labctl built the cluster, or has a copy of its files.
    is_mendable: bool,
}

impl Inspection {
    pub(super) fn read(report: &Report) -> Result<Self> {
        let sorted = |keys: &[&str]| {
            let mut values: Vec<String> = keys.iter().flat_map(|key| report.each(key)).collect();
            values.sort();
            values
        };
        // A clock that was set back makes an age negative.
        let seconds =
            |key| report.required::<i64>(key).map(|it| Duration::from_secs(it.try_into().unwrap_or(0)));
        let servers = report.all("server").filter_map(|line| line.split_once(' '));
        Ok(Self {
            copy: report.required("copy")?,
            ca: report.text("ca"),
            is_vacant: report.text("vacant").is_some(),
            altered: sorted(&["changed", "removed"]),
            added: sorted(&["added"]),
            stopped: report.each("stopped"),
            stale: report.each("stale"),
            encryption: report
                .text("encrypts")
                .map(|what| if what == "secrets" { Encryption::Secrets } else { Encryption::More }),
            has_encrypted: report.text("encrypted").is_some(),
            failing: report.each("failing"),
            servers: servers
                .map(|(name, age)| (name.to_owned(), age.parse().ok().map(Duration::from_secs)))
                .collect(),
            edited_ago: seconds("edited-ago")?,
            kubelet_age: seconds("kubelet-age")?,
            is_mendable: report.text("mendable").is_some(),
        })
    }

    pub fn is_edited(&self) -> bool {
        !self.altered.is_empty() || !self.added.is_empty()
    }

    pub fn is_as_saved(&self) -> bool {
        self.copy == SavedCopy::Usable && !self.is_edited()
    }

    /// Whether a restoration has anything to do here.
    pub fn needs_restoring(&self) -> bool {
        let lags = !self.stale.is_empty() || (self.kubelet_age > WARM_UP && self.absent().next().is_some());
        self.is_edited() || (self.is_mendable && !self.stopped.is_empty()) || (self.is_as_saved() && lags)
    }

    /// Whether a restoration could bring back an API server that is down.
    pub fn can_be_mended(&self) -> bool {
        self.needs_restoring() && (!self.must_go_on_decrypting() || self.has_other_faults())
    }

    /// With the server down, a manifest that encrypts goes only when nothing else can be what makes it crash.
    pub(super) fn must_go_on_decrypting(&self) -> bool {
        self.has_encrypted
            && (self.has_other_faults() || !self.failing.iter().any(|name| name == "kube-apiserver"))
    }

    fn has_other_faults(&self) -> bool {
        self.altered != [API_SERVER_MANIFEST] || !self.added.is_empty() || !self.stopped.is_empty()
    }

    /// A server that answers now is about to be replaced.
    pub fn is_restarting(&self) -> bool {
        !self.stale.is_empty() && !self.is_broken()
    }

    /// Whether a controller may be yet to take up its work.
    pub fn is_warming_up(&self) -> bool {
        self.servers.values().any(|age| age.is_none_or(|age| age < WARM_UP))
    }

    /// Whether an API server that is down will stay so until somebody acts.
    pub fn is_broken(&self) -> bool {
        // With its files as they were, a server that failed gets another try, as it does while a host boots.
        let blames_an_edit = match self.copy {
            SavedCopy::Usable => self.is_edited(),
            _ => self.edited_ago < self.kubelet_age,
        };
        let is_vital = |name: &String| ["kubelet", "etcd", "kube-apiserver"].contains(&name.as_str());
        self.is_vacant || !self.stopped.is_empty() || (blames_an_edit && self.failing.iter().any(is_vital))
    }

    /// How long it is worth waiting for an API server that is down.
    pub fn patience(&self) -> Duration {
        let quiet = self.edited_ago.min(self.kubelet_age);
        let has_long_run =
            |name: &str| self.servers.get(name).is_none_or(|age| age.is_some_and(|age| age > RESTART_TIME));
        if self.is_broken() {
            Duration::ZERO
        } else if self.is_edited() {
            RESTART_TIME.saturating_sub(quiet)
        } else if quiet > RESTART_TIME && has_long_run("kube-apiserver") && has_long_run("etcd") {
            ANSWER_TIME
        } else {
            BOOT_TIME.saturating_sub(quiet).max(RESTART_TIME)
        }
    }

    /// What is amiss, as the end of a sentence.
    pub fn faults(&self) -> Option<String> {
        let files = [&self.altered[..], &self.added].concat();
        let edits = (!files.is_empty()).then(|| format!("changed there: {}", files.join(", ")));
        let stops = self.stopped.iter().map(|service| format!("{service} is stopped"));
        Some(edits.into_iter().chain(stops).collect::<Vec<_>>().join("; ")).filter(|words| !words.is_empty())
    }

    fn absent(&self) -> impl Iterator<Item = &String> {
        self.servers.iter().filter(|(_, age)| age.is_none()).map(|(name, _)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDIT: &str = "changed /etc/kubernetes/manifests/kube-apiserver.yaml";

    /// A node that has long been well, but for `lines`.
    fn node(lines: &[&str]) -> Inspection {
        let usual = "copy usable\nmendable true\nedited-ago 900\nkubelet-age 800";
        let servers = "server etcd 700\nserver kube-apiserver 700";
        Inspection::read(&Report(format!("{servers}\n{}\n{usual}", lines.join("\n")))).unwrap()
    }

    fn patience(lines: &[&str]) -> u64 {
        node(lines).patience().as_secs()
    }

    #[test]
    fn a_server_that_cannot_come_back_is_not_waited_for() {
        assert_eq!(patience(&[EDIT, "edited-ago 5", "failing kube-apiserver"]), 0);
        assert_eq!(patience(&["copy none", "edited-ago 5", "failing etcd"]), 0);
        assert_eq!(patience(&[EDIT]), 0);
        assert_eq!(patience(&["stopped kubelet"]), 0);
    }

    #[test]
    fn a_fresh_edit_gets_the_time_of_one_restart() {
        assert_eq!(patience(&[EDIT, "edited-ago 5"]), 85);
        assert_eq!(patience(&[EDIT, "edited-ago 5", "failing kube-scheduler"]), 85);
    }

    #[test]
    fn files_that_were_put_back_and_a_boot_are_waited_out_despite_a_crash() {
        assert_eq!(patience(&["edited-ago 5", "failing kube-apiserver"]), 235);
        assert_eq!(patience(&["copy none", "kubelet-age 10", "failing kube-apiserver"]), 230);
        assert_eq!(patience(&["server kube-apiserver none"]), 90);
        assert_eq!(patience(&[]), 10);
    }

    #[test]
    fn a_node_that_is_well_or_booting_needs_no_restoring() {
        assert!(!node(&[]).needs_restoring() && !node(&[]).is_warming_up());
        assert!(!node(&["kubelet-age 3", "server etcd none"]).needs_restoring());
        for fault in [EDIT, "added /x", "stopped kubelet", "stale etcd", "server etcd none"] {
            assert!(node(&[fault]).needs_restoring(), "{fault}");
        }
    }

    #[test]
    fn encrypted_data_keeps_its_manifest_until_that_is_the_last_suspect() {
        let (data, crash) = ("encrypted true", "failing kube-apiserver");
        assert!(
            node(&[EDIT, data, crash, "removed /etc/kubernetes/manifests/etcd.yaml"]).must_go_on_decrypting()
        );
        assert!(!node(&[EDIT, data, crash]).must_go_on_decrypting());
        assert!(node(&[EDIT, data]).must_go_on_decrypting() && !node(&[EDIT, data]).can_be_mended());
    }

    #[test]
    fn a_kubelet_that_is_not_the_labs_stays_stopped() {
        let report = Report("copy foreign\nedited-ago 1\nkubelet-age 0\nstopped kubelet".to_owned());
        assert!(!Inspection::read(&report).unwrap().needs_restoring());
    }
}
