use super::{Common, step};
use crate::{
    engine::Finalizers,
    lab::{Options, OwnTeardown},
};

#[derive(clap::Args)]
pub struct TeardownFlags {
    /// First run the Teardown commands of a Markdown exercise
    #[arg(long)]
    run_teardown: bool,
    /// Lift the finalizers that hold the exercise's own objects; what they guard may be left behind
    #[arg(long)]
    lift_finalizers: bool,
}

impl TeardownFlags {
    pub fn options(&self, common: &Common) -> Options {
        let finalizers = if self.lift_finalizers { Finalizers::Lift } else { Finalizers::Await };
        Options { finalizers, ..common.options() }
    }

    pub fn choice(&self, common: &Common) -> OwnTeardown {
        let common = common.clone();
        match self.run_teardown {
            true => OwnTeardown::Run(Box::new(move |exercise| step::echo(exercise, &common))),
            false => OwnTeardown::Show,
        }
    }
}
