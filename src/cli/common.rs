//! The flags that every command takes, and what commands do with them.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::json;

use crate::{
    base::{error::Failure, name::Name},
    engine::{Limits, Runner},
    lab::{self, Lab},
    model::{
        exercise::{Exercise, Values},
        journal::{Judgement, Verdict},
    },
    provider::topology,
    store::Folder,
    ui::{Page, Tone, terminal},
};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The lab to use; labs live side by side [default: default]
    #[arg(long, global = true, value_name = "NAME", env = "LABCTL_LAB", hide_env_values = true)]
    pub lab: Option<Name>,
    /// How to print the result
    #[arg(short, long, global = true, value_name = "FORMAT", default_value = "table")]
    pub output: Format,
    /// Give one of the exercise's variables a value
    #[arg(long, global = true, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
    /// Exit with 1 when a prediction differs or was not measured
    #[arg(long, global = true)]
    pub strict: bool,
    /// Print the plan and change nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
    /// Contact nothing but the lab: use the cache, and skip fetch actions
    #[arg(long, global = true)]
    pub offline: bool,
    /// Let a Markdown exercise run its commands on this computer, without asking
    #[arg(long, global = true)]
    pub trust: bool,
    /// Stop each command of a Markdown exercise after this long [default: 120, or 10 for a watch]
    #[arg(long, global = true, value_name = "SECONDS")]
    pub deadline: Option<u32>,
    /// An ssh config to use in place of your own
    #[arg(long, global = true, value_name = "FILE", value_parser = existing_file)]
    pub ssh_config: Option<PathBuf>,
    /// The user to log in as, whatever the topology says
    #[arg(long, global = true, value_name = "NAME", value_parser = user_name)]
    pub ssh_user: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}

fn existing_file(text: &str) -> std::io::Result<PathBuf> {
    std::fs::metadata(text)?;
    std::path::absolute(text)
}

fn user_name(text: &str) -> Result<String, &'static str> {
    topology::is_plain_word(text).then(|| text.to_owned()).ok_or("this is not a user name")
}

impl Common {
    pub fn wants_json(&self) -> bool {
        self.output == Format::Json
    }

    pub fn limits(&self) -> Limits {
        Limits {
            offline: self.offline,
            deadline: self.deadline.map(|seconds| Duration::from_secs(seconds.into())),
        }
    }

    pub fn folder(&self) -> Result<Folder> {
        let default = || crate::store::DEFAULT.parse().map_err(anyhow::Error::msg);
        Folder::named(&self.lab.clone().map_or_else(default, Ok)?)
    }

    /// The lab, to look at.
    pub fn view_lab(&self) -> Result<Lab> {
        Lab::view(self.folder()?).map(|lab| self.reached(lab))
    }

    /// The lab, to work in. A dry run only looks.
    pub fn open_lab(&self) -> Result<Lab> {
        if self.dry_run { self.view_lab() } else { Lab::open(self.folder()?).map(|lab| self.reached(lab)) }
    }

    fn reached(&self, mut lab: Lab) -> Lab {
        lab.state.site.override_ssh(self.ssh_config.as_deref(), self.ssh_user.as_deref());
        lab
    }

    /// This command's `--set` values on top of remembered ones.
    pub fn variables(&self, remembered: &BTreeMap<String, String>) -> BTreeMap<String, String> {
        remembered.clone().into_iter().chain(self.set.clone()).collect()
    }

    /// Loads a lab's exercise, and checks `--set` against it.
    pub fn exercise(&self, state: &lab::State) -> Result<(Exercise, Values)> {
        let exercise = crate::load::exercise(&state.exercise)?;
        let mut values = exercise.values(&self.variables(&BTreeMap::new()))?;
        // Remembered values are not checked again: the author may have dropped a variable since.
        values.extend(self.variables(&state.variables));
        Ok((exercise, values))
    }

    /// The lab's exercise, and a connection to its cluster.
    pub async fn runner<'a>(&self, lab: &'a Lab) -> Result<(Exercise, Runner<'a>)> {
        lab.require_ready()?;
        let (exercise, values) = self.exercise(&lab.state)?;
        Ok((exercise, Runner::connect(lab, values, self.limits()).await?))
    }

    /// Prints `document` under `-o json`, and otherwise what `draw` puts on a page.
    pub fn print(&self, document: impl Serialize, draw: impl FnOnce(&mut Page)) -> Result<()> {
        if self.wants_json() {
            return terminal::print_json(&terminal::document(document));
        }
        let mut page = Page::new();
        draw(&mut page);
        terminal::print_page(&page)
    }

    pub fn print_plan(&self, plan: &[String]) -> Result<()> {
        self.print(json!({"plan": plan}), |page| {
            page.heading("Dry run: nothing was changed. The plan:");
            plan.iter().for_each(|line| page.wrapped(Tone::Plain, "- ", line));
        })
    }

    /// Under `--strict`, fails for each prediction that differs or was not measured.
    pub fn enforce<'a>(&self, predictions: impl IntoIterator<Item = &'a Judgement>) -> Result<()> {
        let faults: Vec<String> = predictions
            .into_iter()
            .filter(|judgement| matches!(judgement.verdict, Verdict::Differs | Verdict::NotMeasured))
            .map(|judgement| format!("\n  {}: {}", judgement.id, judgement.verdict.name()))
            .collect();
        if self.strict && !faults.is_empty() {
            bail!(Failure::requirement(format!("--strict allows none of these:{}", faults.concat())));
        }
        Ok(())
    }
}
