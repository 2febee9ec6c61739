//! The Node objects that stand for the topology's machines.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    api::{Cluster, Request},
    model::topology::{Node, Role},
};

const NODES: &str = "/api/v1/nodes";
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
const NOT_READY: &str = "node.kubernetes.io/not-ready";

/// Creates the nodes that are missing. Those that exist keep what the user has done to them.
pub async fn register(cluster: &Cluster, nodes: &[Node]) -> Result<()> {
    for node in nodes {
        let path = format!("{NODES}/{}", *node.name);
        let stored = match cluster.find(&path).await? {
            Some(stored) => stored,
            None => cluster.call(Request::post(NODES, &object(node, nodes.len() == 1))).await?,
        };
        // Admission adds this taint, and the controller that would lift it is off.
        let taints = stored["spec"]["taints"].as_array().into_iter().flatten();
        let (lifted, kept): (Vec<&Value>, Vec<&Value>) = taints.partition(|taint| taint["key"] == NOT_READY);
        if !lifted.is_empty() {
            cluster.call(Request::merge_patch(path, &json!({"spec": {"taints": kept}}))).await?;
        }
    }
    Ok(())
}

fn object(node: &Node, is_alone: bool) -> Value {
    let name = node.name.to_string();
    let room = json!({"cpu": "4", "memory": "8Gi", "ephemeral-storage": "100Gi", "pods": "110"});
    let mut object = json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
        "status": {
            "capacity": room,
            "allocatable": room,
            "conditions": [{
                "type": "Ready",
                "status": "True",
                "reason": "NoKubelet",
                "message": "labctl made this Node. Pods are scheduled to it and never run.",
            }],
        },
    });
    if node.role == Role::ControlPlane {
        object["metadata"]["labels"][CONTROL_PLANE] = "".into();
        if !is_alone {
            object["spec"] = json!({"taints": [{"key": CONTROL_PLANE, "effect": "NoSchedule"}]});
        }
    }
    object
}
