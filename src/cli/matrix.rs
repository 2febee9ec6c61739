use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::{Common, report::ReportFlags, up_flags::UpFlags};
use crate::{
    base::{error::Failure, release::Release},
    lab::{
        run,
        suite::{self, Job},
    },
    report::matrix::{Matrix, Run},
    ui::terminal,
};

/// Run one exercise on several releases, each in a fresh local lab, and show where behaviour changes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl matrix --kubernetes 1.21,1.22,1.25,1.29,1.34")]
pub struct Args {
    /// The releases; a minor version means its newest known patch
    #[arg(long, value_name = "VERSION,...", value_delimiter = ',', required = true)]
    kubernetes: Vec<Release>,
    /// A shipped exercise, or the path of one
    #[arg(long, value_name = "NAME|PATH")]
    exercise: Option<String>,
    /// How many labs to run at once [default: 2 for each core, and 1 more; 1 for Markdown]
    #[arg(long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    report: ReportFlags,
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        self.report.check()?;
        let options = common.options();
        let order = |kubernetes| {
            UpFlags { exercise: self.exercise.clone(), kubernetes, ..UpFlags::default() }.order(common)
        };
        let exercise = &run::trusted_exercise(&order(None).new_state(&options)?, &options).await?;
        let releases = BTreeSet::from_iter(self.kubernetes.iter().copied());
        let job = |release: &Release| Job {
            label: format!("Kubernetes {release}"),
            stem: format!("{}-{release}", common.lab.as_deref().unwrap_or("matrix")),
            order: order(Some(*release)),
            exercise,
        };
        // Shell commands share this computer's ports and /tmp, where one lab's `kubectl proxy` would answer for all.
        let usual = if exercise.has_commands() { 1 } else { suite::usual_width() };
        let jobs: Vec<Job> = releases.iter().map(job).collect();
        let finished = suite::run_all(&jobs, self.jobs.map_or(usual, usize::from), &options).await;
        let mut failures: Vec<Failure> = finished.iter().filter_map(|run| run.failure.clone()).collect();
        let runs = releases.into_iter().zip(finished).map(|(kubernetes, run)| Run {
            version: terminal::JSON_VERSION,
            kubernetes,
            report: run.report,
        });
        let matrix = Matrix { runs: runs.collect() };
        self.report.write(|format| matrix.render(format))?;
        common.print(&matrix, |page| matrix.draw(page))?;
        if let Some(last) = failures.pop() {
            failures.iter().for_each(terminal::report);
            bail!(last);
        }
        common.enforce(matrix.runs.iter().flat_map(|run| run.report.tally().faults()).collect())
    }
}
