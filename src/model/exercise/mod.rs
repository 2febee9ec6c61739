//! Exercises: what they are once loaded, whatever they were written in.

mod check;
mod command;
pub mod fence;

mod json_path;
mod manifest;

mod model;
mod object_name;
mod template;

use std::collections::BTreeMap;

use anyhow::Result;

pub use self::{
    check::{Matcher, Test},
    fence::{Fence, Mark},
    json_path::JsonPath,
    manifest::{Document, Manifest},
    model::*,
    object_name::ObjectName,
    template::{NodeVariable, Template, Values},
};
use crate::base::error::{Failure, suggest};

/// Where objects go that name no namespace, whatever the kubeconfig's context says.
pub const DEFAULT_NAMESPACE: &str = "default";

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

    pub fn claims_made(&self, values: &Values) -> Result<Vec<PlannedClaim>> {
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
