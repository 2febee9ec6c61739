//! `labctl test`: every page on a clean cluster. One page's trouble never stops the rest.

mod measure;
mod recording;
mod update;

use std::{
    cell::Cell,
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Result, bail};

use self::measure::Job;
use super::{Options, Order, suite};
use crate::{
    base::{error::Failure, release::Release},
    load::{self, FoundPage},
    model::{ShellPlace, exercise::Exercise},
    provider::Site,
    report::pages::{ReadPage, Test, TestedPage},
    ui::{progress, terminal},
};

pub struct Request {
    pub paths: Vec<PathBuf>,
    pub order: Order,
    pub releases: Vec<Release>,
    pub width: Option<usize>,
    pub record: bool,
    pub update: bool,
}

/// How each page's fences are read. It needs no cluster.
pub fn read(paths: &[PathBuf]) -> Result<Vec<ReadPage>> {
    let read =
        |found: FoundPage| ReadPage::new(found.path, load::page(&found.reference).map(|page| page.fences));
    Ok(find(paths)?.into_iter().map(read).collect())
}

fn find(paths: &[PathBuf]) -> Result<Vec<FoundPage>> {
    let found = load::find_pages(paths)?;
    if found.is_empty() {
        bail!(
            Failure::usage("there is nothing to test").hint("name Markdown pages, or folders that hold some")
        );
    }
    Ok(found)
}

pub async fn test(request: &Request, options: &Options) -> Result<Test> {
    let loaded: Vec<_> =
        find(&request.paths)?.into_iter().map(|found| (load::page(&found.reference), found)).collect();
    let (mut pages, mut jobs) = (Vec::new(), Vec::new());
    for (page, found) in &loaded {
        match page {
            Err(error) => pages.push(TestedPage::failed(
                &found.path,
                None,
                Failure { kind: crate::base::error::Kind::Usage, ..Failure::of(error) },
            )),
            Ok(page) if page.steps.is_empty() => {
                pages.push(TestedPage::new(&found.path, None, page.fences.clone()))
            }
            Ok(page) => jobs.extend(jobs_of(found, page, request, options)?),
        }
    }
    admit(&jobs, request)?;
    let (count, ended) = (jobs.len(), Cell::new(0));
    progress::only_long_jobs();
    let line = progress::Line::new("pages");
    line.tick(format!("0 of {count}"));
    let conclude = |job: &Job, mut page: TestedPage| {
        if let Err(error) = recording::apply(job, &mut page, request.record)
            .and_then(|()| if request.update { update::apply(&mut page) } else { Ok(()) })
        {
            page.fail(Failure::of(&error));
        }
        page.conclude(&job.found.reference);
        ended.set(ended.get() + 1);
        line.tick(format!("{} of {count}", ended.get()));
        terminal::note(format!(
            "[{}/{count}] {}: {}",
            ended.get(),
            page.label(job.is_one_of_several),
            page.result
        ));
        page
    };
    let (alone, sharing): (Vec<&Job>, Vec<&Job>) = jobs.iter().partition(|job| job.has_own_lab);
    let tasks = alone.into_iter().map(async |job| conclude(job, measure::in_own_lab(job).await));
    pages.extend(suite::side_by_side(tasks, request.width.unwrap_or_else(suite::width_for_pages)).await);
    let mut groups: BTreeMap<_, Vec<&Job>> = BTreeMap::new();
    sharing.into_iter().for_each(|job| {
        groups.entry((&job.order.wishes.topology, job.order.wishes.kubernetes)).or_default().push(job)
    });
    for group in groups.values() {
        measure::in_one_lab(group, |job, page| pages.push(conclude(job, page))).await;
    }
    Ok(Test::new(pages))
}

/// One for each release. What the command line says goes before the page's tree.
fn jobs_of<'a>(
    found: &'a FoundPage,
    page: &'a Exercise,
    request: &Request,
    options: &Options,
) -> Result<Vec<Job<'a>>> {
    let releases = if request.releases.is_empty() { &page.tree.kubernetes } else { &request.releases };
    let wishes = &request.order.wishes;
    let has_own_release =
        wishes.kubeconfig.is_some() || wishes.adopt || wishes.bin_dir.is_some() || options.lab.is_some();
    let mut releases: Vec<Option<Release>> =
        BTreeSet::from_iter(releases).into_iter().filter(|_| !has_own_release).copied().map(Some).collect();
    if releases.is_empty() {
        releases.push(request.releases.first().copied());
    }
    let is_one_of_several = releases.len() > 1;
    let job = |kubernetes| {
        let mut order = Order { exercise: Some(found.reference.clone()), ..request.order.clone() };
        order.wishes.kubernetes = kubernetes;
        if !has_own_release {
            order.wishes.topology = order.wishes.topology.or(page.tree.topology.clone());
        }
        let abilities = match measure::standing_lab(options)? {
            Some(state) => state.site.abilities(),
            None => Site::new(&order.wishes)?.abilities(),
        };
        let mut options = options.clone();
        options.manner.is_test = true;
        options.manner.keeps_results =
            request.record || is_one_of_several || recording::file_of(&found.reference).exists();
        options.confined =
            !options.trust && abilities.shell == ShellPlace::ThisComputer && page.has_commands();
        options.set.retain(|name, _| page.variables.contains_key(name));
        let has_own_lab = abilities.cheap && options.lab.is_none();
        Ok(Job { found, page, order, options, abilities, has_own_lab, is_one_of_several })
    };
    releases.into_iter().map(job).collect()
}

/// Refuses, before any lab starts, what would fail every page.
fn admit(jobs: &[Job<'_>], request: &Request) -> Result<()> {
    if request.update && jobs.iter().any(|job| job.is_one_of_several) {
        bail!(
            Failure::usage("a page can show only one release's output")
                .hint("give `--update` one `--kubernetes`")
        );
    }
    if jobs.iter().any(|job| job.options.confined) {
        super::confinement_works()?;
    }
    let here = jobs.iter().filter(|job| job.abilities.shell == ShellPlace::ThisComputer);
    for program in BTreeSet::from_iter(here.flat_map(|job| &job.page.tree.programs)) {
        if program != "kubectl" && crate::base::files::on_path(program).is_none() {
            terminal::warn(format!(
                "the pages need `{program}`, which is not installed; what calls it is not measured"
            ));
        }
    }
    Ok(())
}
