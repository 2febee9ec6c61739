//! Which lab each page runs in, and what happens to that lab between two pages.

use std::{
    cell::{Cell, RefCell},
    time::Duration,
};

use anyhow::Result;

use super::{
    measure::{self, Chain, Measured, PageTask, measure},
    reuse::{self, Inventory},
};
use crate::{
    base::{error::Failure, resources, secrets::Secrets},
    lab::{
        Lab, OwnTeardown, Stage,
        lifecycle::{
            reset::{self, Reach},
            up,
        },
        runner::{
            own_labs::{self, Ending, NewLab, Runner},
            run,
        },
    },
    model::{
        Phase,
        bash::Syntax,
        exercise::{Command, Exercise, SetupStep},
    },
    ui::terminal,
};

/// A new lab costs as much CPU time as this many of the short pages at the end of the queue.
const PAGES_WORTH_A_LAB: usize = 4;
/// A namespace takes five idle seconds to go. A new lab takes about as long, and keeps a core busy.
const CLEARING_DEADLINE: Duration = Duration::from_secs(20);
/// How many commands a `sleep` counts for, when pages are put in order.
const WEIGHT_OF_SLEEP: usize = 100;

/// Pages that share this computer's loopback would answer on each other's ports.
static PORTS: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// The chains that wait for a lab. The last goes first.
type Queue<'q, 'a> = RefCell<Vec<&'q Chain<'a>>>;

fn longest_first<'q, 'a>(chains: &'q [Chain<'a>]) -> Queue<'q, 'a> {
    let weight = |command: &Command| {
        let sleeps = Syntax::of(&command.text).calls.iter().any(|it| it.program == "sleep");
        if sleeps { WEIGHT_OF_SLEEP } else { 1 }
    };
    let mut waiting: Vec<&Chain> = chains.iter().rev().collect();
    waiting.sort_by_cached_key(|chain| {
        chain.pages.iter().flat_map(|(page, _)| page.commands()).map(weight).sum::<usize>()
    });
    RefCell::new(waiting)
}

/// Side by side in local labs, the longest first.
pub async fn in_own_labs<'a>(
    chains: &[Chain<'a>],
    width: usize,
    runner: &Runner,
    take: &impl AsyncFn(Measured<'a>),
) {
    let queue = &longest_first(chains);
    let lanes = Cell::new(width.min(chains.len()));
    let lane = async |_| {
        for first in std::iter::from_fn(|| queue.borrow_mut().pop()) {
            Box::pin(in_own_lab(first, queue, runner, take)).await;
            let left = queue.borrow();
            if others_can_finish(left.len(), lanes.get() - 1, resources::cores())
                && left.iter().all(|other| can_share(first, other))
            {
                break;
            }
        }
        lanes.set(lanes.get() - 1);
    };
    own_labs::side_by_side((0..lanes.get()).map(lane), width).await;
}

/// Whether the labs that run already keep the cores busy, and end the queue sooner with no new one beside them.
fn others_can_finish(pages: usize, other_labs: usize, cores: usize) -> bool {
    other_labs >= cores && pages <= other_labs * PAGES_WORTH_A_LAB
}

async fn in_own_lab<'q, 'a>(
    first: &'q Chain<'a>,
    queue: &Queue<'q, 'a>,
    runner: &Runner,
    take: &impl AsyncFn(Measured<'a>),
) {
    let job = first.last;
    let new = NewLab {
        stem: "test",
        order: &job.order,
        options: &job.options,
        exercise: Some(job.page),
        keep: false,
    };
    let work = async |lab: &mut Lab, _: &Exercise, started: Result<()>| match started {
        Ok(()) => while_clean(lab, first, queue, take).await,
        Err(error) => first.failed(&error),
    };
    let has_failed = |pages: &Measured| pages.iter().flat_map(|it| &it.1).any(|page| page.failure.is_some());
    let finished = runner.in_new_lab(new, work, has_failed).await;
    let mut pages =
        finished.work.map(|work| work.unwrap_or_else(|error| first.failed(&error))).unwrap_or_default();
    match finished.ending.map_err(|error| Failure::of(&error)) {
        Err(failure) if pages.is_empty() => terminal::report(&failure),
        Err(failure) => pages.iter_mut().flat_map(|it| &mut it.1).for_each(|page| page.fail(failure.clone())),
        Ok(_) => {}
    }
    take(pages).await;
}

/// Runs one chain, and then others for as long as the lab can be cleared. Gives the results that `take` has not had.
async fn while_clean<'q, 'a>(
    lab: &mut Lab,
    mut chain: &'q Chain<'a>,
    queue: &Queue<'q, 'a>,
    take: &impl AsyncFn(Measured<'a>),
) -> Measured<'a> {
    let first = chain;
    let follower = || queue.borrow().iter().rposition(|other| can_share(first, other));
    let (mut setup, mut fresh, mut kept) = (first.last.setup, None, 0);
    if follower().is_some() {
        if let Some(setup) = setup.take() {
            match Box::pin(set_up_for_all(lab, setup, first.last)).await {
                Ok(count) => kept = count,
                Err(error) => return first.failed(&error),
            }
        }
        let inventory = async { Inventory::of(lab.provider()?.connect().await?.unrecorded()).await };
        fresh = inventory.await.ok();
    }
    loop {
        let pages = with_its_ports(lab, chain, setup).await;
        let ended = || pages.iter().flat_map(|it| &it.1);
        let is_worth_it = ended().all(|page| page.failure.is_none())
            && reuse::is_worth_clearing(ended().flat_map(|page| &page.examined).flat_map(|it| &it.evidence));
        let Some((fresh, at)) = fresh.as_mut().zip(follower()).filter(|_| is_worth_it) else { return pages };
        chain = queue.borrow_mut().remove(at);
        take(pages).await;
        let cleared = async {
            prepare_for(lab, chain.last, Reach::AllButOldest(kept)).await?;
            fresh.is_restored().await
        };
        if !matches!(tokio::time::timeout(CLEARING_DEADLINE, Box::pin(cleared)).await, Ok(Ok(true))) {
            queue.borrow_mut().push(chain);
            return Vec::new();
        }
    }
}

/// Runs a setup once for all the pages of a lab. Returns how many objects it made.
async fn set_up_for_all(lab: &mut Lab, setup: &Exercise, first: &PageTask<'_>) -> Result<usize> {
    measure::set_up(&lab.engine(Default::default()).await?, setup).await?;
    let count = lab.journal.history()?.owned.iter().count();
    prepare_for(lab, first, Reach::AllButOldest(count)).await.map(|()| count)
}

/// An exercise may read a server's counters. A setup's commands may leave files and variables, which go with the shell.
fn can_share(one: &Chain, other: &Chain) -> bool {
    let is_plain = |chain: &Chain| {
        chain.pages.iter().all(|(page, _)| page.is_plain_page)
            && chain.last.page.tree.setup.iter().all(|step| matches!(step, SetupStep::Apply(_)))
    };
    let lab_of = |chain: &Chain| (chain.last.lab_kind(), chain.last.page.tuning());
    let has_same_setup = one.last.page.tree.setup == other.last.page.tree.setup;
    is_plain(one) && is_plain(other) && has_same_setup && lab_of(one) == lab_of(other)
}

async fn with_its_ports<'a>(lab: &Lab, chain: &Chain<'a>, setup: Option<&Exercise>) -> Measured<'a> {
    let serves =
        chain.pages.iter().flat_map(|(page, _)| page.commands()).any(|it| Syntax::of(&it.text).serves());
    let _turn = if serves && !chain.last.options.confined { Some(PORTS.lock().await) } else { None };
    Box::pin(measure(lab, chain, setup)).await
}

/// In up to `width` labs that each last for many pages, with a reset before each. A lab that was up already stays up.
pub async fn in_lasting_labs<'a>(
    chains: &[Chain<'a>],
    width: usize,
    runner: &Runner,
    take: &impl AsyncFn(Measured<'a>),
) {
    let width = width.min(chains.len());
    let queue = &if width > 1 { longest_first(chains) } else { RefCell::new(chains.iter().rev().collect()) };
    let lanes = (0..width).map(|lane| Box::pin(in_lasting_lab(chains, lane == 0, queue, runner, take)));
    let errors: Vec<anyhow::Error> =
        own_labs::side_by_side(lanes, width).await.into_iter().flatten().collect();
    let left = queue.take();
    if left.is_empty() {
        errors
            .iter()
            .for_each(|error| terminal::warn(format!("one of the clusters did not start: {error:#}")));
    }
    for chain in left.into_iter().rev() {
        let error = errors.first().filter(|_| runner.stop.signal().is_none());
        take(error.map_or_else(|| chain.each(|_| None), |error| chain.failed(error))).await;
    }
}

/// Returns why the lab did not start, in which case it leaves the pages to the others.
async fn in_lasting_lab<'a>(
    chains: &[Chain<'a>],
    checks_programs: bool,
    queue: &Queue<'_, 'a>,
    runner: &Runner,
    take: &impl AsyncFn(Measured<'a>),
) -> Option<anyhow::Error> {
    let first = chains.first()?.last;
    let (stop, mut lab, mut was_up) = (&runner.stop, None, false);
    let started = async {
        was_up = measure::named_lab(&first.options)?.is_some_and(|state| state.stage == Stage::Ready);
        if was_up {
            lab = Some(Lab::open(&first.options)?);
            return Ok(());
        }
        let (claimed, _) = run::claim_lab("test", &first.order, false, &first.options).await?;
        up::bring_up(lab.insert(claimed), first.page, Phase::Ready).await
    };
    let started = stop.unless_signalled(started).await;
    if let (Some(Ok(())), Some(lab)) = (&started, &mut lab) {
        if checks_programs {
            let pages: Vec<&Exercise> = chains.iter().flat_map(|chain| &chain.pages).map(|it| it.0).collect();
            let checked = async { lab.engine(Default::default()).await?.check_tree_programs(&pages).await };
            // Each page reports a lab that cannot be reached.
            let _ = stop.unless_signalled(checked).await;
        }
        for chain in std::iter::from_fn(|| queue.borrow_mut().pop()) {
            let pages = stop.unless_signalled(after_reset(lab, chain, was_up)).await;
            take(pages.unwrap_or_else(|| chain.each(|_| None))).await;
        }
    }
    if let Some(lab) = lab {
        end_lasting_lab(lab, was_up, runner).await;
    }
    started?.err()
}

async fn end_lasting_lab(lab: Lab, was_up: bool, runner: &Runner) {
    let ending = match was_up {
        false => Ending::TakeDown { keep_journal: true },
        // A confined shell ends with this command, and a later one must not take up its folder.
        true if lab.options.confined || runner.stop.signal().is_some() => Ending::CloseShell,
        true => return,
    };
    if let Err(error) = runner.end(lab, ending).await {
        terminal::report(&Failure::of(&error));
    }
}

async fn after_reset<'a>(lab: &mut Lab, chain: &Chain<'a>, was_up: bool) -> Measured<'a> {
    // In a lab that was up already, what the user made by hand is theirs.
    let reach = if was_up || chain.last.abilities.borrowed { Reach::Exercise } else { Reach::All };
    match prepare_for(lab, chain.last, reach).await {
        Ok(()) => measure(lab, chain, chain.last.setup).await,
        Err(error) => chain.failed(&error.context("the cluster could not be cleaned for this page")),
    }
}

async fn prepare_for(lab: &mut Lab, job: &PageTask<'_>, reach: Reach) -> Result<()> {
    lab.options = job.options.clone();
    reset::reset(lab, Some(&job.found.reference), OwnTeardown::Show, reach).await?;
    // What earlier pages learned or spelled out must not change what this one masks.
    lab.journal.set_secrets(Secrets::default());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_pages_get_no_new_lab_while_others_fill_the_cores() {
        assert!(others_can_finish(8, 2, 2));
        assert!(!others_can_finish(40, 5, 2));
        assert!(!others_can_finish(1, 1, 2) && !others_can_finish(1, 0, 1));
    }
}
