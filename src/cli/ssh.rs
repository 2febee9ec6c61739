use std::os::unix::process::CommandExt;

use anyhow::{Context, Result, bail};

use super::Common;
use crate::{
    base::error::Failure,
    lab::{Lab, Stage},
};

/// Log in to a node, or run a command there
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl ssh pair-w1 -- ls /mnt/disks/vol1")]
pub struct Args {
    /// The node's name in the topology
    node: String,
    /// A command to run in place of a login shell
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let lab = Lab::view(&common.options())?;
        if lab.state.stage == Stage::Down {
            lab.require_ready()?;
        }
        let provider = lab.provider()?;
        let Some(nodes) = provider.nodes() else {
            let failure = Failure::usage(format!("the lab `{}` has no hosts to log in to", lab.folder.name));
            bail!(failure.hint("a lab on an ssh topology has, such as `--topology pair`"));
        };
        Err(nodes.login(&self.node, &self.command).await?.exec()).context("cannot run ssh")
    }
}
