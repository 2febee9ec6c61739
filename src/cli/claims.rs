use std::{
    collections::BTreeSet,
    fs::File,
    io,
    os::fd::AsFd,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use serde::Serialize;

use super::Common;
use crate::{
    api::Cluster,
    base::{
        error::{Failure, suggest},
        input::Source,
    },
    claims::{DUMP_COMMAND, Gap, MAX_DUMP_BYTES, Origin, Snapshot},
    lab::{Lab, Stage, State},
    provider,
    ui::{progress::waiting_for, terminal},
};

/// Show where each claim's class came from and why it is Pending, on any cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  labctl claims -A")]
pub struct Args {
    /// Explain this claim in full
    name: Option<String>,
    /// The namespace [default: the context's, or all of a file's]
    #[arg(short, long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Read this kubeconfig's cluster [default: the lab if it is up, else the usual kubeconfig]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Read this context's cluster
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Read saved `kubectl get` output, as YAML or JSON; `-` is standard input
    #[arg(short, long, conflicts_with_all = ["kubeconfig", "context"])]
    file: Option<PathBuf>,
}

#[derive(Serialize)]
struct Printed<'a, T> {
    claims: &'a [T],
    default_classes: &'a [String],
    unknown: &'a [Gap],
}

impl Args {
    pub async fn run(self, common: &Common) -> Result<()> {
        let (snapshot, namespace) = match &self.file {
            Some(file) => (self.read_dump(file).await?, self.namespace.clone()),
            None => self.read_cluster(common).await?,
        };
        let place = match (namespace, &self.file) {
            (Some(namespace), _) => format!("in namespace {namespace}"),
            (None, Some(_)) => "in the file".to_owned(),
            (None, None) => "in any namespace".to_owned(),
        };
        let (default_classes, unknown) = (&snapshot.default_classes(), &snapshot.gaps());
        let origin_unknown = if let Some(name) = &self.name {
            let claims = &snapshot.explain(name);
            if claims.is_empty() {
                bail!(self.not_found(name, &place, &snapshot));
            }
            common.print(Printed { claims, default_classes, unknown }, |page| {
                crate::claims::explained::explanations(page, claims, default_classes, unknown);
            })?;
            claims.iter().any(|claim| claim.row.origin == Origin::Unknown)
        } else {
            let overview = snapshot.overview();
            let claims = &overview.claims;
            common.print(Printed { claims, default_classes, unknown }, |page| {
                if claims.is_empty() {
                    terminal::note(format!("there are no claims {place}"));
                } else {
                    crate::claims::tables::claims(page, &overview, self.all_namespaces);
                }
            })?;
            claims.iter().any(|claim| claim.origin == Origin::Unknown)
        };
        self.hint_at_gaps(unknown, origin_unknown);
        Ok(())
    }

    async fn read_dump(&self, file: &Path) -> Result<Snapshot> {
        let (name, opened) = if file == Path::new("-") {
            ("standard input".to_owned(), File::from(io::stdin().as_fd().try_clone_to_owned()?))
        } else {
            let name = file.display().to_string();
            let opened =
                File::open(file).map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?;
            (name, opened)
        };
        terminal::note(format!("reading {name}"));
        // On a thread of its own, so that Ctrl-C is heard while standard input stays open.
        let read = move || Snapshot::from_dump(&Source::from_file(&name, opened, MAX_DUMP_BYTES)?);
        let mut snapshot = tokio::task::spawn_blocking(read).await??;
        if let Some(namespace) = &self.namespace {
            snapshot.claims.retain(|claim| claim.metadata.namespace == *namespace);
        }
        Ok(snapshot)
    }

    /// The snapshot, and the namespace that it is limited to.
    async fn read_cluster(&self, common: &Common) -> Result<(Snapshot, Option<String>)> {
        let (cluster, choice) = self.connect(common).await?;
        terminal::note(format!("reading {choice} at {}", cluster.url()));
        let namespace = self.namespace.as_deref().unwrap_or(cluster.default_namespace());
        let namespace = (!self.all_namespaces).then_some(namespace);
        let snapshot =
            waiting_for("the server's lists", crate::claims::Snapshot::of_cluster(&cluster, namespace))
                .await?;
        Ok((snapshot, namespace.map(str::to_owned)))
    }

    /// The cluster, and words that say which one it is.
    async fn connect(&self, common: &Common) -> Result<(Cluster, String)> {
        if let Some(file) = &self.kubeconfig {
            let (cluster, context) = provider::connect_to_context(file, self.context.as_deref()).await?;
            return Ok((cluster, format!("context `{context}` of {}", file.display())));
        }
        if let Some(context) = &self.context {
            let cluster = Cluster::from_kubeconfig(None, Some(context)).await?;
            return Ok((cluster, format!("context `{context}` of the usual kubeconfig")));
        }
        if common.lab.is_some()
            || State::of(&common.options().folder()?)?.is_some_and(|state| state.stage == Stage::Ready)
        {
            let lab = Lab::view(&common.options())?;
            lab.require_ready()?;
            let cluster = lab.provider()?.connect().await?;
            return Ok((cluster, format!("the lab `{}`", lab.folder.name)));
        }
        let cluster = Cluster::from_kubeconfig(None, None).await.map_err(|error| {
            Failure::of(&error)
                .hint("no lab is up either: start one with `labctl up`, or pass `--kubeconfig` or `-f`")
        })?;
        Ok((cluster, "the current context of the usual kubeconfig".to_owned()))
    }

    fn not_found(&self, name: &str, place: &str, snapshot: &Snapshot) -> Failure {
        const LISTED: usize = 8;
        let mut failure = Failure::usage(format!("there is no claim `{name}` {place}"));
        let mut names =
            Vec::from_iter(BTreeSet::from_iter(snapshot.claims.iter().map(|claim| &claim.metadata.name)));
        if !names.is_empty() {
            names.sort_by_cached_key(|known| strsim::damerau_levenshtein(name, known));
            failure = failure.hint(suggest(name, names.iter().take(LISTED)));
        }
        if self.file.is_none() && !self.all_namespaces {
            failure = failure.hint("`-A` looks in every namespace");
        }
        failure
    }

    fn hint_at_gaps(&self, gaps: &[Gap], origin_unknown: bool) {
        let matters = |gap: &&Gap| self.name.is_some() || gap.kind.bears_on_rows();
        let kinds: Vec<String> = gaps.iter().filter(matters).map(|gap| gap.kind.to_string()).collect();
        if self.file.is_some() && (origin_unknown || !kinds.is_empty()) {
            terminal::hint(format!("this saves all that labctl can use:\n  {DUMP_COMMAND}"));
        } else if !kinds.is_empty() {
            terminal::hint(format!("a full answer takes the `list` verb on {}", kinds.join(", ")));
        }
    }
}
