//! `labctl test`: every page on a clean cluster. One page's trouble never stops the rest.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};

use super::{
    Request, chains, conclusion, known,
    linters::Linters,
    measure::{self, Chain, Measured, PageTask},
    recording,
    setup::Setup,
    turns,
    update::{self, Inputs, Original},
    without_nodes,
};
use crate::{
    base::{
        error::{Failure, Kind},
        release::Release,
        resources,
    },
    lab::{
        LabRequest, Options, confinement_works,
        consent::{self, Exposure},
        runner::own_labs::{self, Runner},
    },
    lint::{Questions, overlap},
    load::{self, FoundPage},
    model::{
        Code, ShellPlace,
        exercise::{Exercise, SetupStep},
        journal::{Statement, StatementKind},
    },
    provider::ClusterSpec,
    report::{Results, TestedPage},
    ui::{progress, terminal},
};

type Loaded = BTreeMap<PathBuf, Result<Exercise, Failure>>;

/// The pages, and those that they come after.
fn load_all(found: &[FoundPage], request: &Request) -> Loaded {
    let (mut loaded, mut wanted): (Loaded, Vec<PathBuf>) =
        (Loaded::new(), found.iter().map(|it| it.reference.clone().into()).collect());
    while let Some(path) = wanted.pop() {
        let std::collections::btree_map::Entry::Vacant(entry) = loaded.entry(path) else { continue };
        let mut page = load::page(&entry.key().to_string_lossy())
            .map_err(|error| Failure { kind: Kind::Usage, ..Failure::of(&error) });
        page.iter_mut().for_each(|page| page.tree.setup.extend(request.selection.setup.iter().cloned()));
        wanted.extend(page.iter().flat_map(|page| page.after.clone()));
        entry.insert(page);
    }
    loaded
}

/// A page, and those before it that have commands.
fn with_earlier<'a>(
    found: &FoundPage,
    loaded: &'a Loaded,
) -> Result<(&'a Exercise, Vec<&'a Exercise>), Failure> {
    let page = |path: &Path| loaded[path].as_ref().map_err(Clone::clone);
    let own = page(Path::new(&found.reference))?;
    let before = chains::before(Path::new(&found.reference), |path| page(path).ok()?.after.clone())?;
    let earlier = before.iter().map(|path| page(path)).collect::<Result<Vec<_>, _>>()?;
    Ok((own, earlier.into_iter().filter(|it| !it.steps.is_empty()).collect()))
}

/// After a signal, the test has only the pages that finished before it, and their labs are still to be ended.
pub async fn test(request: &Request, options: &Options, runner: &Runner) -> Result<Results> {
    let (found, coverage) = request.selection.choose(&options.map)?;
    let loaded = load_all(&found, request);
    let width = request.width.unwrap_or_else(own_labs::usual_width);
    let with_commands = loaded.values().flatten().filter(|page| !page.steps.is_empty()).count();
    let labs = width.min(with_commands * request.releases.len().max(1));
    let is_one_of_many = labs > resources::cores() && options.lab.is_none();
    if is_one_of_many {
        resources::relax_timers();
    }
    let options = &Options { is_one_of_many, ..options.clone() };
    let mut setups: BTreeMap<&[SetupStep], Setup> = BTreeMap::new();
    for tree in loaded.values().flatten().map(|page| &page.tree).filter(|tree| !tree.setup.is_empty()) {
        if !setups.contains_key(&tree.setup[..]) {
            let release =
                request.releases.last().or(tree.kubernetes.last()).copied().unwrap_or(Release::DEFAULT);
            setups.insert(&tree.setup, Setup::new(tree, release, options.resolver()).await?);
        }
    }
    let (mut pages, mut jobs) = (Vec::new(), Vec::new());
    for found in &found {
        match with_earlier(found, &loaded) {
            Err(failure) => pages.push(TestedPage::failed(&found.path, None, failure)),
            Ok((page, earlier)) => {
                let setup = setups.get(&page.tree.setup[..]).map(|it| &it.exercise);
                jobs.extend(jobs_of(found, page, (setup, &earlier), request, options)?);
            }
        }
    }
    let (running, only_shown): (Vec<&PageTask>, Vec<&PageTask>) =
        jobs.iter().partition(|job| !job.page.steps.is_empty());
    admit(&running, request)?;
    if !request.yes && !options.trust {
        let exposures = running.iter().filter_map(|job| job.exposure.as_ref()).collect();
        runner.stop.unless_signalled(consent::require_for_test(exposures)).await.transpose()?;
    }
    let (pages, unfinished, linters) = (
        RefCell::new(pages),
        RefCell::new(BTreeSet::from_iter(jobs.iter().map(PageTask::label))),
        Linters::new(&request.order, options),
    );
    let (count, ended) = (running.len(), Cell::new(0));
    progress::only_long_jobs();
    let line = progress::Line::new("pages");
    line.tick(format!("0 of {count}"));
    let conclude = async |measured: Measured<'_>| {
        for (job, mut page) in measured {
            if let Some(own) = &mut page
                && runner.stop.unless_signalled(add_lints(job, own, &linters)).await.is_none()
            {
                page = None;
            }
            let Some(mut page) = page else { continue };
            unfinished.borrow_mut().remove(&job.label());
            let has_run = !job.page.steps.is_empty();
            if job.setup.is_some() {
                conclusion::deny_assumptions(&mut page);
            }
            record_and_update(job, &mut page, request);
            conclusion::add_reading_warnings(&mut page, &job.page.reading_warnings);
            conclusion::conclude(&mut page, &job.found.reference, &job.page.tree, has_run);
            ended.set(ended.get() + usize::from(has_run));
            line.tick(format!("{} of {count}", ended.get()));
            if has_run && !request.quiet {
                terminal::note(format!(
                    "[{}/{count}] {}: {}",
                    ended.get(),
                    page.label(job.is_one_of_several),
                    page.standing()
                ));
            }
            pages.borrow_mut().push(page);
        }
    };
    let running = without_nodes::try_pages(running, width, runner, &conclude).await;
    let (alone, sharing): (Vec<Chain>, Vec<Chain>) =
        Chain::of(running).into_iter().partition(|it| it.last.has_own_lab);
    turns::in_own_labs(&alone, width, runner, &conclude).await;
    let mut groups: BTreeMap<_, Vec<Chain>> = BTreeMap::new();
    for chain in sharing {
        groups.entry(chain.last.lab_kind()).or_default().push(chain);
    }
    for group in groups.values() {
        turns::in_lasting_labs(group, clusters_for(group, request), runner, &conclude).await;
    }
    conclude(only_shown.into_iter().map(|job| (job, Some(job.blank()))).collect()).await;
    linters.end(runner, |_| true).await;
    let mut pages = pages.take();
    // A page with nothing to judge is the same on every release.
    pages.sort_by(|one, other| one.path.cmp(&other.path));
    pages.dedup_by(|one, other| {
        one.path == other.path && one.release().is_none() && other.release().is_none()
    });
    let mut results = Results::new(pages).with_unfinished(Vec::from_iter(unfinished.take()));
    known::mark(&mut results.pages)?;
    Ok(Results { coverage, ..results })
}

/// How many clusters these chains get, which are all for one kind of lab.
fn clusters_for(chains: &[Chain], request: &Request) -> usize {
    let job = chains.first().map(|chain| chain.last).filter(|job| job.options.lab.is_none());
    let spec = job.and_then(|job| ClusterSpec::for_backend(&job.order.cluster_flags, job.page.backend).ok());
    spec.map_or(1, |spec| spec.clusters_for(chains.len(), request.width))
}

/// Asks what the run has left open.
async fn add_lints(job: &PageTask<'_>, page: &mut TestedPage, linters: &Linters) {
    let is_page = load::pages::is_markdown(&job.found.reference) && page.failure.is_none();
    let text = is_page.then(|| load::page_text(&job.found.reference, &job.options.map).ok()).flatten();
    let mut questions = text.as_ref().map(Questions::of).unwrap_or_default();
    overlap::leave_out_what_ran(&mut questions, &page.examined);
    if !questions.need_a_server() {
        page.kubernetes.take_if(|_| job.page.steps.is_empty());
        return;
    }
    let running = page.server.as_deref().and_then(Release::of_server);
    let asked = job
        .order
        .cluster_flags
        .kubernetes
        .filter(|it| job.has_own_lab && running.is_none_or(|server| it.covers(server)));
    let release =
        asked.or(page.release().map(|it| Release { patch: None, ..it })).unwrap_or(Release::DEFAULT);
    let answers = async {
        if page.server.is_some()
            && let Some(answers) = linters.ask_only_kubectl(release, &questions).await?
        {
            return Ok(answers);
        }
        let (answers, server) = linters.ask(release, &questions, &job.page.tree.setup).await?;
        page.server.get_or_insert_with(|| format!("v{server}"));
        anyhow::Ok(answers)
    };
    match answers.await {
        Ok(mut answers) => {
            overlap::keep_what_is_new(&mut answers, &page.examined);
            page.examined.extend(answers);
        }
        Err(error) if job.has_own_lab => page.fail(Failure::of(&error)),
        // The lab may be on a release that this computer has no server for.
        Err(error) => {
            let mut statement =
                Statement::new(StatementKind::Manifest, &job.found.reference, 1, "what did not run");
            statement
                .conclude(Code::Undecided.because(format!("there is no server to ask: {error:#}")).into());
            page.add([statement]);
        }
    }
}

fn record_and_update(job: &PageTask, page: &mut TestedPage, request: &Request) {
    let recorded = recording::apply(job, page, request.record);
    match (recorded, request.updating.zip(job.inputs.as_ref())) {
        (Ok(()), Some((updating, inputs))) => {
            return update::apply(
                page,
                &Original { reference: &job.found.reference, page: job.page, inputs },
                updating,
            );
        }
        (Ok(()), None) => {}
        (Err(error), _) => page.fail(Failure::of(&error)),
    }
    // No update was tried, so none was refused.
    page.examined.iter_mut().flat_map(|it| &mut it.statement).for_each(|it| it.not_updated = None);
}

/// What the user has not agreed to by naming a topology, or a lab that labctl built.
fn exposure(
    site: &ClusterSpec,
    is_named_lab: bool,
    order: &LabRequest,
    request: &Request,
    options: &Options,
) -> Result<Option<Exposure>> {
    let cause = match (options.lab.as_ref().filter(|_| is_named_lab), &order.cluster_flags.topology) {
        (Some(name), _) if site.abilities().borrowed => {
            format!("The lab `{name}` is on a cluster that labctl did not build.")
        }
        (None, _) if order.cluster_flags.kubeconfig.is_some() => {
            "`--kubeconfig` names a cluster that labctl did not build.".to_owned()
        }
        (None, Some(topology)) if request.order.cluster_flags.topology.is_none() => {
            format!("The pages' labctl.yaml names the topology `{topology}`.")
        }
        _ => return Ok(None),
    };
    let stakes = site.stakes()?;
    Ok((!stakes.is_empty()).then_some(Exposure { cause, stakes }))
}

/// One for each release. What the command line says goes before the page's tree.
fn jobs_of<'a>(
    found: &'a FoundPage,
    page: &'a Exercise,
    (setup, earlier): (Option<&'a Exercise>, &[&'a Exercise]),
    request: &Request,
    options: &Options,
) -> Result<Vec<PageTask<'a>>> {
    let releases = if request.releases.is_empty() { &page.tree.kubernetes } else { &request.releases };
    let cluster_flags = &request.order.cluster_flags;
    let has_own_release = cluster_flags.kubeconfig.is_some()
        || cluster_flags.adopt
        || cluster_flags.bin_dir.is_some()
        || options.lab.is_some();
    let mut releases: Vec<Option<Release>> =
        BTreeSet::from_iter(releases).into_iter().filter(|_| !has_own_release).copied().map(Some).collect();
    if releases.is_empty() {
        releases.push(request.releases.first().copied());
    }
    let is_one_of_several = releases.len() > 1;
    let job = |kubernetes| {
        let mut order = LabRequest { exercise: Some(found.reference.clone()), ..request.order.clone() };
        order.cluster_flags.kubernetes = kubernetes;
        if !has_own_release {
            order.cluster_flags.topology = order.cluster_flags.topology.or(page.tree.topology.clone());
        }
        let named_lab = measure::named_lab(options)?;
        let is_named_lab = named_lab.is_some();
        let site =
            named_lab.map_or_else(|| ClusterSpec::new(&order.cluster_flags), |state| Ok(state.site))?;
        let (abilities, exposure) =
            (site.abilities(), exposure(&site, is_named_lab, &order, request, options)?);
        let inputs = request.updating.map(|_| Inputs::of(page, &found.reference));
        let mut options = options.clone();
        options.policy.is_test = true;
        options.policy.keeps_results =
            request.record || is_one_of_several || recording::file_of(&found.reference).exists();
        options.confined = !options.trust
            && abilities.shell == ShellPlace::ThisComputer
            && (page.has_commands() || setup.is_some() || !earlier.is_empty());
        options.set.retain(|name, _| page.variables.contains_key(name));
        let has_own_lab = abilities.cheap && options.lab.is_none();
        Ok(PageTask {
            found,
            page,
            order,
            options,
            abilities,
            has_own_lab,
            is_one_of_several,
            exposure,
            inputs,
            setup,
            earlier: earlier.to_vec(),
        })
    };
    releases.into_iter().map(job).collect()
}

/// Refuses, before any lab starts, what would fail every page.
fn admit(jobs: &[&PageTask<'_>], request: &Request) -> Result<()> {
    if request.updating.is_some() && jobs.iter().any(|job| job.is_one_of_several) {
        bail!(
            Failure::usage("a page can show only one release's output")
                .hint("give `--update` or `--diff` one `--kubernetes`")
        );
    }
    if jobs.iter().any(|job| job.options.confined) {
        confinement_works()?;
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
