use anyhow::Result;
use serde_json::json;

use super::Common;
use crate::{
    lab::{Lab, Stage},
    ui::Tone,
};

/// Print the path of a working kubeconfig for the lab
#[derive(clap::Args)]
#[command(after_help = "Example:\n  export KUBECONFIG=$(labctl kubeconfig)")]
pub struct Args {}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let lab = Lab::view(&common.options())?;
        let path = lab.workspace().kubeconfig();
        // `up --until init` leaves a server to talk to.
        if lab.state.stage != Stage::Starting || !path.exists() {
            lab.require_ready()?;
        }
        lab.provider()?.connect().await?;
        common.print(json!({"kubeconfig": path}), |page| {
            page.verbatim(Tone::Plain, "", &path.to_string_lossy())
        })
    }
}
