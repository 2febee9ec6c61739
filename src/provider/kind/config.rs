//! A topology in kind's terms. Pure.

use serde_json::{Value, json};

use crate::{
    model::{
        topology::Role,
        tuning::{Component, Tuning},
    },
    provider::topology::Topology,
};

/// The container of each node, in the topology's order.
pub fn container_names(cluster: &str, topology: &Topology) -> Vec<String> {
    let name = |(index, role): (usize, Role)| {
        let earlier = topology.nodes[..index].iter().filter(|other| other.role == role).count();
        let number = if earlier == 0 { String::new() } else { (earlier + 1).to_string() };
        format!("{cluster}-{}{number}", if role == Role::Worker { "worker" } else { "control-plane" })
    };
    topology.nodes.iter().map(|node| node.role).enumerate().map(name).collect()
}

/// The patches state no `apiVersion`, since that differs between releases of kind.
pub fn cluster(topology: &Topology, of_exercise: &Tuning) -> Value {
    let has_worker = topology.nodes.iter().any(|node| node.role == Role::Worker);
    let nodes = topology.nodes.iter().map(|node| {
        let mut registration = json!({"name": &**node.name});
        // kind takes the taint off a lone node itself, and fails if there is none.
        if !has_worker && topology.nodes.len() > 1 {
            registration["taints"] = json!([]);
        }
        let patch = |kind| json!({"kind": kind, "nodeRegistration": registration}).to_string();
        json!({"role": node.role, "kubeadmConfigPatches": (["InitConfiguration", "JoinConfiguration"].map(patch))})
    });
    let tuning = topology.tuning(of_exercise);
    let keys = ["apiServer", "controllerManager", "scheduler"];
    let patches = Component::CONTROL_PLANE.into_iter().zip(keys).filter_map(|(component, key)| {
        let flags = tuning.flags.get(&component).filter(|flags| !flags.is_empty())?;
        Some(json!({"kind": "ClusterConfiguration", key: {"extraArgs": flags}}).to_string())
    });
    json!({
        "kind": "Cluster",
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "featureGates": tuning.feature_gates,
        "kubeadmConfigPatches": patches.collect::<Vec<_>>(),
        "nodes": nodes.collect::<Vec<_>>(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::input::Source;

    #[test]
    fn containers_are_numbered_within_their_role_and_values_stay_text() {
        let text = "version: 1\nname: t\nprovider: kind\napi-server-args: {v: 2}\nnodes:\n\
                    - {name: a, role: worker}\n- {name: b, role: control-plane}\n- {name: c, role: worker}\n";
        let topology = Topology::parse(&Source::sample(text)).unwrap();
        assert_eq!(container_names("k", &topology), ["k-worker", "k-control-plane", "k-worker2"]);
        assert!(
            cluster(&topology, &Tuning::default())["kubeadmConfigPatches"][0]
                .as_str()
                .unwrap()
                .contains(r#"{"v":"2"}"#)
        );
    }
}
