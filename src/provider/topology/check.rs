//! What a topology must satisfy beyond its shape.

use std::collections::HashMap;

use super::Topology;
use crate::{
    base::{
        error::Failure,
        input::{Located, Source},
    },
    model::{topology::Role, tuning::is_setting_name},
};

pub fn check(topology: &Topology, source: &Source) -> Result<(), Failure> {
    check_nodes(topology, source)?;
    let flags =
        topology.flags().into_iter().flat_map(|(_, flags)| flags).map(|(name, value)| (name, value.line));
    let gates = topology.feature_gates.iter().map(|(name, value)| (name, value.line));
    for (name, line) in flags.chain(gates) {
        if !is_setting_name(name) {
            let failure = source.error(line, format!("`{name}` is not the name of a flag or a feature gate"));
            return Err(failure.hint("write it as `name: value`, without leading dashes"));
        }
    }
    topology.provider.rules()(topology, source)
}

fn check_nodes(topology: &Topology, source: &Source) -> Result<(), Failure> {
    let mut names = HashMap::new();
    for node in topology.nodes.iter() {
        if let Some(first) = names.insert(&node.name.value, node.name.line) {
            let message = format!("the node `{}` is already defined on line {first}", *node.name);
            return Err(source.error(node.name.line, message).hint("give each node its own name"));
        }
    }
    if topology.nodes.iter().all(|node| node.role != Role::ControlPlane) {
        return Err(wrong_count(source, topology.nodes.line, 0));
    }
    Ok(())
}

pub fn one_control_plane(topology: &Topology, source: &Source) -> Result<(), Failure> {
    let planes: Vec<_> = topology.nodes.iter().filter(|node| node.role == Role::ControlPlane).collect();
    let Some(second) = planes.get(1) else { return Ok(()) };
    Err(wrong_count(source, second.name.line, planes.len()).hint("only `provider: kind` takes several"))
}

fn wrong_count(source: &Source, line: usize, planes: usize) -> Failure {
    let failure = source.error(line, format!("a topology has one control plane, and this has {planes}"));
    failure.hint("give one node `role: control-plane` and the others `role: worker`")
}

/// Refuses the keys that only hosts have a use for, and `more` that mean nothing to this provider.
pub fn no_keys_of_hosts(
    topology: &Topology,
    source: &Source,
    provider: &str,
    more: &[(&str, Option<usize>)],
) -> Result<(), Failure> {
    let keys = [
        ("hooks", line_of(&topology.hooks)),
        ("mirrors", line_of(&topology.mirrors)),
        ("pod-network", line_of(&topology.pod_network)),
        ("containerd", line_of(&topology.containerd)),
        ("slowness", line_of(&topology.slowness)),
        ("ssh", topology.nodes.iter().find_map(|node| line_of(&node.ssh))),
    ];
    match more.iter().chain(&keys).find_map(|(key, line)| Some((key, (*line)?))) {
        Some((key, line)) => Err(source
            .error(line, format!("`{key}` means nothing to the {provider} provider"))
            .hint("remove it, or use `provider: ssh`")),
        None => Ok(()),
    }
}

pub fn line_of<T>(key: &Option<Located<T>>) -> Option<usize> {
    key.as_ref().map(|key| key.line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::topology::SHIPPED;

    const HEAD: &str =
        "version: 1\nname: t\nprovider: ssh\nnodes:\n- {name: a, role: control-plane, address: one}\n";

    fn refusal(rest: &str) -> String {
        Topology::parse(&Source::sample(&format!("{HEAD}{rest}"))).unwrap_err().to_string()
    }

    #[test]
    fn shipped_topologies_pass() {
        for (name, text) in SHIPPED {
            assert_eq!(&*Topology::parse(&Source::sample(text)).unwrap().name, name);
        }
    }

    #[test]
    fn faults_are_refused_with_their_line() {
        for (rest, expected) in [
            ("- {name: a, role: worker, address: two}", "6: the node `a` is already defined on line 5"),
            ("- {name: b, role: worker, address: one}", "6: the address one is already used on line 5"),
            (
                "- {name: b, role: control-plane, address: two}",
                "6: a topology has one control plane, and this has 2",
            ),
            ("- {name: b, role: worker}", "6: the node `b` has no address"),
            ("- {name: b, role: wroker, address: two}", "6: `wroker` is not known here"),
            ("- {name: b, role: worker, address: -oProxyCommand=id}", "6: `-oProxyCommand=id` is not a host"),
            ("ssh: {user: $(id)}", "6: `$(id)` is not a user"),
            ("api-server-args: {--v: 2}", "6: `--v` is not the name of a flag or a feature gate"),
        ] {
            assert_eq!(refusal(rest), format!("sample.yaml:{expected}"));
        }
    }
}
