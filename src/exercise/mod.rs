//! Exercises: the model, and the loaders that fill it.

mod check;
mod command;
pub mod fence;
mod folder;
mod json_path;
mod manifest;
pub mod markdown;
mod model;
mod object_name;
mod template;
pub mod yaml;

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail};

use self::folder::Folder;
pub use self::{
    check::{Matcher, Test},
    fence::{Fence, Mark},
    json_path::JsonPath,
    manifest::{Document, Manifest},
    model::*,
    object_name::ObjectName,
    template::{NodeVariable, Template, Values},
};
use crate::error::{Failure, suggest};

/// Where objects go that name no namespace, whatever the kubeconfig's context says.
pub const DEFAULT_NAMESPACE: &str = "default";

pub fn default_name() -> &'static str {
    include_str!("../../exercises/default").trim()
}

pub fn shipped_names() -> Vec<&'static str> {
    folder::shipped_names()
}

/// How a lab refers to an exercise from any folder: a shipped name, or an absolute path.
pub fn reference(name_or_path: &str) -> Result<String> {
    if shipped_names().contains(&name_or_path) {
        return Ok(name_or_path.to_owned());
    }
    let Ok(path) = Path::new(name_or_path).canonicalize() else {
        let failure = Failure::usage(format!("`{name_or_path}` is neither a shipped exercise nor a file"));
        bail!(failure.hint(suggest(name_or_path, shipped_names())));
    };
    let file = if path.is_dir() { path.join(yaml::FILE_NAME) } else { path };
    if !file.exists() {
        let failure = Failure::usage(format!("the folder `{name_or_path}` has no {}", yaml::FILE_NAME));
        bail!(failure.hint("for a Markdown exercise, name its file"));
    }
    if let Some(stem) = name_or_path.strip_suffix(".labctl.yaml") {
        let failure = Failure::usage(format!("`{name_or_path}` only adds to a Markdown exercise"));
        bail!(failure.hint(format!("name `{stem}.md`, which is read with it")));
    }
    let unnamed = |_| Failure::usage(format!("the path of `{name_or_path}` is not UTF-8")).hint("rename it");
    Ok(file.into_os_string().into_string().map_err(unnamed)?)
}

/// Loads and checks an exercise by its [`reference`].
pub fn load(reference: &str) -> Result<Exercise> {
    let path = Path::new(reference);
    match (path.parent().filter(|_| path.is_absolute()), path.file_name()) {
        (Some(dir), Some(file)) => {
            let load = if markdown::is_markdown(reference) { markdown::load } else { yaml::load };
            load(&Folder::Disk(dir.to_owned()), &file.to_string_lossy())
        }
        _ => yaml::load(&Folder::Shipped(reference.to_owned()), yaml::FILE_NAME),
    }
}

impl Exercise {
    /// The declared variables with `--set` values on top. A name that the exercise lacks is refused.
    pub fn values(&self, set: &BTreeMap<String, String>) -> Result<Values, Failure> {
        let known =
            || self.variables.keys().map(String::as_str).chain(NodeVariable::ALL.map(NodeVariable::name));
        if let Some(unknown) = set.keys().find(|name| !known().any(|known| known == *name)) {
            let failure = Failure::usage(format!("`--set {unknown}=…` names no variable of {}", self.name));
            return Err(failure.hint(suggest(unknown, known())));
        }
        Ok(self.variables.clone().into_iter().chain(set.clone()).collect())
    }

    /// The claims of the Expect table. None means all in the cluster, for an exercise that names none.
    pub fn table_claims(&self, values: &Values) -> Result<Option<Vec<PlannedClaim>>> {
        if self.script.is_some() {
            return Ok(None);
        }
        // A node that is yet to be looked up needs some name for its manifest to parse.
        let mut claims = self.claims_made(&NodeVariable::samples().chain(values.clone()).collect())?;
        if let Some(listed) = &self.expect.claims {
            claims.retain(|claim| listed.contains(&claim.name));
        }
        Ok(Some(claims).filter(|claims| !claims.is_empty() || self.expect.claims.is_some()))
    }

    fn claims_made(&self, values: &Values) -> Result<Vec<PlannedClaim>> {
        let mut claims: Vec<PlannedClaim> = Vec::new();
        for step in &self.steps {
            for action in &step.actions {
                let mut named = Vec::new();
                if let Verb::Send { manifest, .. } = &action.verb {
                    let documents = manifest.documents(values)?.into_iter();
                    let sent = documents.filter(|document| document.kind == "PersistentVolumeClaim");
                    named.extend(sent.map(|claim| (claim.namespace, claim.name)));
                }
                let made =
                    action.makes.iter().filter(|object| object.is_claim()).map(|claim| claim.fill(values));
                named.extend(made.filter_map(|claim| Some((claim.namespace, claim.name?))));
                for (namespace, name) in named {
                    let namespace = namespace.unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned());
                    if !claims.iter().any(|claim| claim.is(&namespace, &name)) {
                        claims.push(PlannedClaim { namespace, name, step: step.number });
                    }
                }
            }
        }
        Ok(claims)
    }

    /// The commands that a Markdown exercise gives for cleaning up.
    pub fn teardown(&self) -> &[Action] {
        self.script.as_ref().map_or(&[], |script| &script.teardown)
    }

    /// Every block of commands that could run.
    pub fn fences(&self) -> impl Iterator<Item = &Fence> {
        let actions = self.steps.iter().flat_map(|step| &step.actions);
        actions.chain(&self.expect.actions).chain(self.teardown()).filter_map(Action::fence)
    }

    pub fn step(&self, number: usize) -> Result<&Step, Failure> {
        self.steps.get(number.wrapping_sub(1)).ok_or_else(|| {
            Failure::usage(format!("{} has no step {number}", self.name))
                .hint(format!("its steps are 1 to {}", self.steps.len()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shipped_exercises_load_under_their_own_names() {
        assert!(shipped_names().contains(&default_name()));
        for name in shipped_names() {
            assert_eq!(load(name).unwrap().name, name);
        }
    }
}
