//! Reaching a kubeadm cluster that the user built.

use std::net::IpAddr;

use anyhow::Result;
use futures::future::try_join_all;

use super::{BRIEF, Hosts};
use crate::{machine::Script, ui::progress::Line};

impl Hosts {
    pub(super) async fn adopt(&self) -> Result<()> {
        // The cluster's nodes may have other names than the topology's, and are then told by address.
        let script = Script::as_user("reading addresses", "hostname --all-ip-addresses || true", BRIEF);
        let lines = self.lines();
        let found = self.hosts.iter().zip(&lines).map(async |(host, line)| {
            let report = host.perform(&script, line).await?;
            let addresses = report.0.split_whitespace().filter_map(|word| word.parse::<IpAddr>().ok());
            anyhow::Ok((host.name().to_owned(), addresses.collect()))
        });
        let addresses = try_join_all(found).await?;
        self.update_record(|record| record.addresses = addresses.into_iter().collect())?;
        self.open_tunnel(&Line::new(self.control_plane().name())).await.map(drop)
    }

    pub(super) async fn plan_adoption(&self) -> Result<Vec<String>> {
        for host in &self.hosts {
            host.link.session().await?;
        }
        let plane = self.control_plane();
        self.access(&Line::new(plane.name())).await?;
        Ok(vec![
            format!("copy admin.conf from {}, and reach its API server through ssh", plane.name()),
            "check the exercise's preconditions there, which this dry run has not done".to_owned(),
        ])
    }

    /// The topology's name for the host that is the cluster's node of this name and these addresses.
    pub fn host_of(&self, node_name: &str, addresses: &[&str]) -> Option<String> {
        let known = self.record().unwrap_or_default().addresses;
        let has_address = |name: &str, stated: Option<&str>| {
            let found = known.get(name).into_iter().flatten().map(IpAddr::to_string);
            found.chain(stated.map(str::to_owned)).any(|address| addresses.contains(&address.as_str()))
        };
        let nodes = || self.topology.nodes.iter();
        let by_address =
            nodes().find(|node| has_address(&node.name, node.address.as_deref().map(String::as_str)));
        let by_name = nodes().find(|node| &**node.name == node_name);
        let node = if self.site.adopted { by_address.or(by_name) } else { by_name.or(by_address) };
        node.map(|node| node.name.to_string())
    }
}
