//! What hosts ask of a topology.

use std::collections::HashMap;

use crate::{
    base::{error::Failure, input::Source},
    machine::ssh::is_plain_word,
    model::topology::Login,
    provider::topology::{Topology, one_control_plane},
};

pub fn check(topology: &Topology, source: &Source) -> Result<(), Failure> {
    one_control_plane(topology, source)?;
    if let Some(network) = topology.pod_network.as_ref().filter(|network| network.places().is_empty()) {
        let failure = source.error(network.line, "`pod-network` names no manifest");
        return Err(failure.hint("leave it out to get labctl's own bridge network"));
    }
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

fn check_word(source: &Source, line: usize, what: &str, text: &str) -> Result<(), Failure> {
    if is_plain_word(text) {
        return Ok(());
    }
    let failure = source.error(line, format!("`{text}` is not {what}"));
    Err(failure.hint("use letters, digits and `_-.:@/+`, with no dash in front"))
}
