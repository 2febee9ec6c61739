use anyhow::Result;
use clap_complete::Shell;

use crate::ui::terminal;

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(labctl completions bash)")]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "labctl", &mut script);
        terminal::print_rendered(&String::from_utf8(script)?)
    }
}
