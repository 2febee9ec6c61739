//! What a topology must satisfy beyond its shape.

use std::collections::HashMap;

use super::{Login, ProviderKind, Role, Topology};
use crate::base::{
    error::Failure,
    input::{Located, Source},
};

pub fn check(topology: &Topology, source: &Source) -> Result<(), Failure> {
    check_nodes(topology, source)?;
    let flags = topology.api_server_args.iter().map(|(name, value)| (name, value.line));
    let gates = topology.feature_gates.iter().map(|(name, value)| (name, value.line));
    for (name, line) in flags.chain(gates) {
        if name.starts_with('-') || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
            let failure = source.error(line, format!("`{name}` is not the name of a flag or a feature gate"));
            return Err(failure.hint("write it as `name: value`, without leading dashes"));
        }
    }
    match *topology.provider {
        ProviderKind::Local => check_local(topology, source),
        ProviderKind::Ssh => check_ssh(topology, source),
    }
}

fn check_nodes(topology: &Topology, source: &Source) -> Result<(), Failure> {
    let mut names = HashMap::new();
    for node in topology.nodes.iter() {
        if let Some(first) = names.insert(&node.name.value, node.name.line) {
            let message = format!("the node `{}` is already defined on line {first}", *node.name);
            return Err(source.error(node.name.line, message).hint("give each node its own name"));
        }
    }
    let planes: Vec<_> = topology.nodes.iter().filter(|node| node.role == Role::ControlPlane).collect();
    let line = match planes[..] {
        [_] => return Ok(()),
        [] => topology.nodes.line,
        [_, second, ..] => second.name.line,
    };
    let failure =
        source.error(line, format!("a topology has one control plane, and this has {}", planes.len()));
    Err(failure.hint("give one node `role: control-plane` and the others `role: worker`"))
}

fn check_local(topology: &Topology, source: &Source) -> Result<(), Failure> {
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

fn check_ssh(topology: &Topology, source: &Source) -> Result<(), Failure> {
    let mut addresses = HashMap::new();
    for node in topology.nodes.iter() {
        let Some(address) = &node.address else {
            let failure = source.error(node.name.line, format!("the node `{}` has no address", *node.name));
            return Err(failure.hint("add `address:` with its IP address, host name or ssh alias"));
        };
        check_word(source, address.line, "a host", address)?;
        // Forwarded ports of one host name are different guests, but an IP address is one node's.
        let port = node.ssh.as_ref().and_then(|login| login.port);
        let port = port.filter(|_| address.parse::<std::net::IpAddr>().is_err());
        if let Some(first) = addresses.insert((&address.value, port), address.line) {
            let message = format!("the address {} is already used on line {first}", **address);
            return Err(source.error(address.line, message).hint("each node needs its own host"));
        }
    }
    for login in topology.nodes.iter().flat_map(|node| &node.ssh).chain(&topology.ssh) {
        let Login { host, user, .. } = &login.value;
        host.iter().try_for_each(|host| check_word(source, login.line, "a host", host))?;
        user.iter().try_for_each(|user| check_word(source, login.line, "a user", user))?;
    }
    if let Some(login) = topology.ssh.as_ref().filter(|login| login.host.is_some()) {
        let failure = source.error(login.line, "`host` would send every node to one machine");
        return Err(failure.hint("put it under a node's own `ssh:`"));
    }
    let hooks = topology.hooks.iter().flat_map(|hooks| hooks.create.iter().chain(&hooks.destroy));
    for host in hooks.flat_map(|hook| &hook.host) {
        check_word(source, host.line, "a host", host)?;
    }
    if let Some(mirrors) = &topology.mirrors {
        if let Some(url) = &mirrors.packages {
            check_word(source, mirrors.line, "a URL", url)?;
            if !url.starts_with("http://") && !url.starts_with("https://") {
                return Err(source
                    .error(mirrors.line, format!("`{url}` is not a URL"))
                    .hint("start it with https://"));
            }
        }
        if let Some(registry) = &mirrors.images {
            check_word(source, mirrors.line, "a registry", registry)?;
            if registry.contains("://") {
                let failure = source.error(mirrors.line, format!("`{registry}` is a URL, not a registry"));
                return Err(failure.hint("write it as in an image's name, without https://"));
            }
        }
    }
    Ok(())
}

/// ssh expands hosts and users into a `ProxyCommand` unquoted, so quoting them would not be enough.
pub fn is_plain_word(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.:@/+".contains(c);
    !text.is_empty() && !text.starts_with('-') && text.chars().all(plain)
}

fn check_word(source: &Source, line: usize, what: &str, text: &str) -> Result<(), Failure> {
    if is_plain_word(text) {
        return Ok(());
    }
    let failure = source.error(line, format!("`{text}` is not {what}"));
    Err(failure.hint("use letters, digits and `_-.:@/+`, with no dash in front"))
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
