//! What a local lab asks of a topology.

use crate::{
    base::{
        error::Failure,
        input::{Located, Source},
    },
    provider::topology::Topology,
};

pub fn check(topology: &Topology, source: &Source) -> Result<(), Failure> {
    fn line<T>(key: &Option<Located<T>>) -> Option<usize> {
        key.as_ref().map(|key| key.line)
    }
    let ssh_only = [
        ("ssh", line(&topology.ssh)),
        ("hooks", line(&topology.hooks)),
        ("mirrors", line(&topology.mirrors)),
        ("pod-network", line(&topology.pod_network)),
        ("containerd", line(&topology.containerd)),
        ("address", topology.nodes.iter().find_map(|node| line(&node.address))),
        ("ssh", topology.nodes.iter().find_map(|node| line(&node.ssh))),
    ];
    match ssh_only.into_iter().find_map(|(key, line)| Some((key, line?))) {
        Some((key, line)) => Err(source
            .error(line, format!("`{key}` means nothing to the local provider"))
            .hint("remove it, or use `provider: ssh`")),
        None => Ok(()),
    }
}
