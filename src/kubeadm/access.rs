//! The administrator's way in to a kubeadm cluster.

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::config::{AuthInfo, Cluster, Kubeconfig};
use sha2::{Digest, Sha256};

use crate::{
    api::kubeconfig,
    machine::{BRIEF, Machine, Recorder, Script},
    ui::progress::Line,
};

/// What the control plane's admin.conf says.
pub struct Access {
    pub server: http::Uri,
    pub ca: String,
    admin: AuthInfo,
}

impl Access {
    pub async fn fetch(control_plane: &dyn Machine, recorder: &Recorder, line: &Line) -> Result<Self> {
        let script = Script::as_root("reading admin.conf", &[include_str!("admin-conf.sh")], BRIEF);
        let admin_conf = recorder.perform(control_plane, &script.confidential(), line).await?.0;
        Self::parse(&admin_conf)
            .with_context(|| format!("admin.conf on {} is not as kubeadm writes it", control_plane.name()))
    }

    pub fn parse(admin_conf: &str) -> Option<Self> {
        let config: Kubeconfig = serde_yaml::from_str(admin_conf).ok()?;
        let cluster = config.clusters.into_iter().next()?.cluster?;
        let user = config.auth_infos.into_iter().next()?.auth_info?;
        let ca = BASE64_STANDARD.decode(cluster.certificate_authority_data?).ok()?;
        Some(Self {
            server: cluster.server?.parse().ok()?,
            ca: String::from_utf8(ca).ok()?,
            // Nothing else is taken over: an `exec` entry would run the host's command on this computer.
            admin: AuthInfo {
                client_certificate_data: Some(user.client_certificate_data?),
                client_key_data: Some(user.client_key_data?),
                ..AuthInfo::default()
            },
        })
    }

    /// What tells this cluster from any other.
    pub fn ca_digest(&self) -> String {
        hex::encode(Sha256::digest(&self.ca))
    }

    /// The administrator's kubeconfig, for an address that leads to the server.
    pub fn kubeconfig(&self, name: &str, server: &str) -> Kubeconfig {
        // kubeadm's certificate has this name, whatever the address.
        let cluster = Cluster { tls_server_name: Some("kubernetes".into()), ..self.cluster_at(server) };
        kubeconfig::single_context(name, cluster, self.admin.clone())
    }

    /// The kubeconfig with which a worker joins.
    pub(super) fn discovery(&self, token: String) -> Kubeconfig {
        let cluster = self.cluster_at(self.server.to_string().trim_end_matches('/'));
        kubeconfig::single_context(
            "kubernetes",
            cluster,
            AuthInfo { token: Some(token.into()), ..AuthInfo::default() },
        )
    }

    fn cluster_at(&self, server: &str) -> Cluster {
        let certificate_authority_data = Some(BASE64_STANDARD.encode(&self.ca));
        Cluster { server: Some(server.to_owned()), certificate_authority_data, ..Cluster::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_certificate_and_its_key_are_taken_from_a_host() {
        let admin_conf = "clusters: [{name: k, cluster: {server: 'https://cp:6443', certificate-authority-data: Y2E=}}]\n\
                          users: [{name: a, user: {client-certificate-data: Yw==, client-key-data: aw==, exec: {command: id}}}]";
        let config = Access::parse(admin_conf).unwrap().kubeconfig("lab", "https://127.0.0.1:1");
        let user = serde_json::to_value(&config.auth_infos[0].auth_info).unwrap();
        assert_eq!(user, serde_json::json!({"client-certificate-data": "Yw==", "client-key-data": "aw=="}));
    }
}
