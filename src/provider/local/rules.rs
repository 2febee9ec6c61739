//! What a local lab asks of a topology.

use crate::{
    base::{error::Failure, input::Source},
    provider::topology::{Topology, line_of, no_keys_of_hosts, one_control_plane},
};

pub fn check(topology: &Topology, source: &Source) -> Result<(), Failure> {
    one_control_plane(topology, source)?;
    let address = topology.nodes.iter().find_map(|node| line_of(&node.address));
    no_keys_of_hosts(topology, source, "local", &[("ssh", line_of(&topology.ssh)), ("address", address)])
}
