//! `kubeadm join`, with a token that exists only for that.

use anyhow::Result;
use http::Method;
use jiff::SignedDuration;
use serde_json::json;

use super::{Api, Job, Phase, pod_network};
use crate::{
    api::Request,
    base::text,
    provider::hosts::{LONG, settings::DISCOVERY_FILE},
};

const SECRETS: &str = "/api/v1/namespaces/kube-system/secrets";
const LABEL: &str = "labctl/joins";

/// Bounds a token that a killed labctl could not delete.
const TOKEN_LIFE: SignedDuration = SignedDuration::from_mins(15);

pub async fn run(job: &Job<'_>, api: &Api) -> Result<()> {
    let name = &**job.node.name;
    // A kubelet that starts before the controller that signs its certificate backs off for seconds.
    // The control plane's pod range is the first sign that the controllers are at work.
    pod_network::pod_ranges(api, &[job.hosts.control_plane_name()]).await?;
    // kubeadm refuses the name of a Node that an earlier attempt left.
    let earlier = api.cluster.send(Request::new(Method::DELETE, format!("/api/v1/nodes/{name}"))).await?;
    if earlier.status != 404 {
        earlier.accepted()?;
    }
    let token = create_token(job, api).await?;
    let server = api.access.server.to_string();
    let discovery =
        api.access.kubeconfig("kubernetes", server.trim_end_matches('/'), &json!({"token": token}));
    let script = job
        .script(Phase::Join, &[crate::provider::hosts::RESET, include_str!("join.sh")], LONG)?
        .set("CONFIG", job.hosts.settings().join_config(name, job.fit.address))
        .set("CA", &api.access.ca)
        .set("DISCOVERY_FILE", DISCOVERY_FILE)
        .set_unrecorded("DISCOVERY", discovery);
    let joined = job.perform(&script).await;
    let deleted = delete_tokens(job, api).await;
    joined.and(deleted)
}

/// Deletes the tokens made for this node, by this command or by one that was interrupted.
pub async fn delete_tokens(job: &Job<'_>, api: &Api) -> Result<()> {
    let selector = format!("{LABEL}={}", *job.node.name);
    api.cluster.call(Request::new(Method::DELETE, SECRETS).query("labelSelector", &selector)).await.map(drop)
}

async fn create_token(job: &Job<'_>, api: &Api) -> Result<String> {
    let (id, secret) = (text::random_hex::<3>()?, text::random_hex::<8>()?);
    // By the server's clock, which a guest may have far from this computer's.
    let now = api.cluster.clock().await?;
    let object = json!({
        "metadata": {"name": format!("bootstrap-token-{id}"), "labels": {LABEL: &**job.node.name}},
        "type": "bootstrap.kubernetes.io/token",
        "stringData": {
            "token-id": id,
            "token-secret": secret,
            "expiration": (now + TOKEN_LIFE).to_string(),
            "usage-bootstrap-authentication": "true",
            "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
        },
    });
    api.cluster.call(Request::post(SECRETS, &object)).await?;
    Ok(format!("{id}.{secret}"))
}
