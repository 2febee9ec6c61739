//! Many runs side by side, each in a fresh lab. One's failure costs the others nothing.

use futures::{StreamExt, stream};

use super::{Options, Order, Stage, down, run};
use crate::{
    base::error::Failure,
    model::exercise::Exercise,
    report::{export::Report, steps::StepView},
    ui::{progress, terminal},
};

pub struct Job<'a> {
    /// What progress and errors call it.
    pub label: String,
    /// What its lab's name starts with.
    pub stem: String,
    pub order: Order,
    pub exercise: &'a Exercise,
}

pub struct Finished {
    pub report: Report,
    pub failure: Option<Failure>,
}

/// A lab spends more of its life waiting on controllers than computing.
pub fn usual_width() -> usize {
    2 * std::thread::available_parallelism().map_or(1, usize::from) + 1
}

/// As many labs as the cores and the memory allow, for work that waits even more, such as on a namespace's end.
pub fn width_for_pages() -> usize {
    const KILOBYTES_PER_LAB: usize = 700 << 10;
    let memory = std::fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let available = memory.lines().find_map(|line| {
        line.strip_prefix("MemAvailable:")?.trim_end_matches("kB").trim().parse::<usize>().ok()
    });
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (3 * cores).min(available.map_or(usize::MAX, |kilobytes| kilobytes / KILOBYTES_PER_LAB)).max(1)
}

/// Runs at most `width` at once. The results are in the order of the jobs.
pub async fn run_all(jobs: &[Job<'_>], width: usize, options: &Options) -> Vec<Finished> {
    let options = &Options { lab: None, ..options.clone() };
    side_by_side(jobs.iter().map(|job| run_one(job, options)), width).await
}

/// Unlike `buffered`, it lets no slow task hold up the start of later ones.
pub(super) async fn side_by_side<T>(
    tasks: impl Iterator<Item = impl Future<Output = T>>,
    width: usize,
) -> Vec<T> {
    let numbered = tasks.enumerate().map(async |(number, task)| (number, task.await));
    let mut ended: Vec<(usize, T)> = stream::iter(numbered).buffer_unordered(width).collect().await;
    ended.sort_by_key(|(number, _)| *number);
    ended.into_iter().map(|(_, result)| result).collect()
}

async fn run_one(job: &Job<'_>, options: &Options) -> Finished {
    let mut report = Report::default();
    let ran = async {
        let (mut lab, _) = run::claim_lab(&job.stem, &job.order, false, options).await?;
        let (mut line, view, label) = (None, StepView::new(job.exercise.steps.len()), job.label.clone());
        let observer = Box::new(move |entry: &_| {
            let line = line.get_or_insert_with(|| progress::Line::new(&label));
            view.progress(entry).iter().for_each(|step| line.tick(step));
            Ok(())
        });
        let outcome = run::run_through(&mut lab, job.exercise, observer).await;
        if lab.state.stage != Stage::Down {
            down::take_down(&mut lab, false).await?;
        }
        report = lab.report()?;
        outcome
    };
    let failure = ran.await.err().map(|error| Failure::of(&error.context(job.label.clone())));
    terminal::note(format!("{}: {}", job.label, if failure.is_some() { "failed" } else { "done" }));
    report.exercise.clone_from(&job.exercise.name);
    report.error = failure.as_ref().map(|failure| failure.message.clone());
    Finished { report, failure }
}
