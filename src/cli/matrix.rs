use anyhow::{Result, bail};
use futures::{StreamExt, stream};

use super::{
    Common, lifecycle,
    report::{self, ReportFlags},
    up_flags::UpFlags,
    whole_run,
};
use crate::{
    base::{error::Failure, release::Release},
    lab::Stage,
    model::exercise::Exercise,
    report::{
        export::Report,
        matrix::{Matrix, Run},
        steps::StepView,
    },
    ui::{progress, terminal},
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
    pub async fn run(mut self, common: &Common) -> Result<()> {
        self.report.check()?;
        let flags = UpFlags { exercise: self.exercise.clone(), ..UpFlags::default() };
        let exercise = whole_run::trusted_exercise(&flags.new_state(common)?, common).await?;
        self.kubernetes.sort();
        self.kubernetes.dedup();
        // A lab spends more of its life waiting on controllers than computing.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // Shell commands share this computer's ports and /tmp, where one lab's `kubectl proxy` would answer for all.
        let usual = if exercise.fences().next().is_some() { 1 } else { 2 * cores + 1 };
        let jobs = self.jobs.map_or(usual, usize::from);
        let runs = self.kubernetes.iter().map(|release| measure(*release, &flags, &exercise, common));
        let mut ended: Vec<(Run, Option<Failure>)> =
            stream::iter(runs).buffer_unordered(jobs).collect().await;
        ended.sort_by_key(|(run, _)| run.kubernetes);
        let (runs, failures): (Vec<Run>, Vec<Option<Failure>>) = ended.into_iter().unzip();

        let matrix = Matrix { runs };
        self.report.write(|format| matrix.render(format))?;
        common.print(&matrix, |page| matrix.draw(page))?;
        let mut failures: Vec<Failure> = failures.into_iter().flatten().collect();
        if let Some(last) = failures.pop() {
            failures.iter().for_each(terminal::report);
            bail!(last);
        }
        common.enforce(matrix.runs.iter().flat_map(|run| &run.report.predictions))
    }
}

/// One release's run. A failure is part of its result, so that it costs the others nothing.
async fn measure(
    release: Release,
    flags: &UpFlags,
    exercise: &Exercise,
    common: &Common,
) -> (Run, Option<Failure>) {
    let stem = format!("{}-{release}", common.lab.as_deref().unwrap_or("matrix"));
    let common = Common { lab: None, ..common.clone() };
    let mut report = Report::default();
    let ran = async {
        let flags = UpFlags { kubernetes: Some(release), ..flags.clone() };
        let (mut lab, _) = whole_run::claim_lab(&stem, &flags, false, &common).await?;
        let (mut line, view) = (None, StepView::new(exercise.steps.len()));
        let observer = Box::new(move |entry: &_| {
            let line = line.get_or_insert_with(|| progress::Line::new(format!("Kubernetes {release}")));
            view.progress(entry).iter().for_each(|step| line.tick(step));
            Ok(())
        });
        let outcome = whole_run::run_through(&mut lab, exercise, observer, &common).await;
        if lab.state.stage != Stage::Down {
            lifecycle::take_down(&mut lab, false, &common).await?;
        }
        report = report::of(&lab)?;
        outcome
    };
    let failure = ran.await.err().map(|error| Failure::of(&error.context(format!("Kubernetes {release}"))));
    terminal::note(format!("Kubernetes {release}: {}", if failure.is_some() { "failed" } else { "done" }));
    report.exercise.clone_from(&exercise.name);
    report.error = failure.as_ref().map(|failure| failure.message.clone());
    (Run { version: terminal::JSON_VERSION, kubernetes: release, report }, failure)
}
