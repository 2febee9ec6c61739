use anyhow::Result;
use serde_json::json;

use super::Common;
use crate::{base::release::Release, provider};

/// Fill the cache for local labs, for later use with --offline
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl download --kubernetes 1.25,1.34")]
pub struct Args {
    /// The releases to fetch
    #[arg(long, value_name = "VERSION,...", value_delimiter = ',', default_values_t = [Release::DEFAULT])]
    kubernetes: Vec<Release>,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let mut cached = Vec::new();
        for release in self.kubernetes {
            cached.push(provider::download(release, common.offline).await?);
        }
        let releases: Vec<_> =
            cached.iter().map(|(release, path)| json!({"kubernetes": release, "path": path})).collect();
        let rows = cached.iter().map(|(release, path)| [release.to_string(), path.display().to_string()]);
        common.print(json!({"releases": releases}), |page| page.table(&["RELEASE", "FOLDER"], rows))
    }
}
