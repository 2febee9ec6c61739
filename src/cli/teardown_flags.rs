use super::{Common, step};
use crate::lab::OwnTeardown;

#[derive(clap::Args)]
pub struct TeardownFlags {
    /// First run the Teardown commands of a Markdown exercise
    #[arg(long)]
    run_teardown: bool,
}

impl TeardownFlags {
    pub fn choice(&self, common: &Common) -> OwnTeardown {
        let common = common.clone();
        match self.run_teardown {
            true => OwnTeardown::Run(Box::new(move |exercise| step::echo(exercise, &common))),
            false => OwnTeardown::Show,
        }
    }
}
