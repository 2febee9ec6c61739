//! The kubeconfigs that labctl writes.

use kube::config::{AuthInfo, Cluster, Context, Kubeconfig, NamedAuthInfo, NamedCluster, NamedContext};

/// A kubeconfig whose one context, cluster and user share a name.
pub fn single_context(name: &str, cluster: Cluster, user: AuthInfo) -> Kubeconfig {
    let context = Context { cluster: name.into(), user: Some(name.into()), ..Default::default() };
    Kubeconfig {
        api_version: Some("v1".into()),
        kind: Some("Config".into()),
        current_context: Some(name.into()),
        clusters: vec![NamedCluster { name: name.into(), cluster: Some(cluster), ..Default::default() }],
        auth_infos: vec![NamedAuthInfo { name: name.into(), auth_info: Some(user), ..Default::default() }],
        contexts: vec![NamedContext { name: name.into(), context: Some(context), ..Default::default() }],
        ..Default::default()
    }
}
