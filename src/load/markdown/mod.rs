//! Loads an exercise from Markdown, as its author wrote it.

mod blocks;
mod outline;
mod seats;
pub mod sidecar;

use std::{path::Path, rc::Rc};

use anyhow::{Result, bail};
use serde_json::Value;
use sha2::{Digest, Sha256};

use self::outline::{Outline, Passage};
use crate::{
    base::input::Source,
    load::{
        digest::{Parts, digest, of_expect},
        folder::Folder,
    },
    model::{
        bash,
        exercise::{Action, Command, Exercise, Expect, Fence, OnFailure, Place, Question, Step, Table, Verb},
    },
};

pub fn is_markdown(file: &str) -> bool {
    let extension = Path::new(file).extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
}

/// The optional file that stands beside a Markdown file.
pub fn sidecar_of(file: &str) -> String {
    Path::new(file).with_extension("labctl.yaml").to_string_lossy().into_owned()
}

pub(super) fn load(folder: &Folder, file_name: &str) -> Result<Exercise> {
    let source = folder.read(file_name)?;
    let name = Path::new(file_name).file_stem().unwrap_or_default().to_string_lossy();
    let (mut exercise, step_digests) = parse(&source, &name)?;
    let mut digest = Sha256::new_with_prefix(&source.text);
    let beside =
        folder.has(&sidecar_of(file_name)).then(|| folder.read(&sidecar_of(file_name))).transpose()?;
    if let Some(beside) = &beside {
        sidecar::apply(&mut exercise, &step_digests, folder, beside)?;
        digest.update(format!("\0{}", beside.text));
    }
    exercise.digest = hex::encode(digest.finalize());
    add_digests(&mut exercise, &step_digests, beside.as_ref());
    Ok(exercise)
}

/// Joins the digest of each passage with what the sidecar adds to it.
fn add_digests(exercise: &mut Exercise, passages: &[String], sidecar: Option<&Source>) {
    let parts = sidecar.map_or_else(|| Some(Parts::default()), Parts::of);
    let additions = |pick: &dyn Fn(&Parts) -> Option<&Value>| match &parts {
        Some(parts) => pick(parts).unwrap_or(&Value::Null).to_string(),
        None => sidecar.map(|source| source.text.clone()).unwrap_or_default(),
    };
    let Exercise { steps, variables, .. } = exercise;
    for (step, passage) in steps.iter_mut().zip(passages) {
        let added = additions(&|parts| parts.steps.iter().find(|added| added["step"] == step.number));
        step.digest = digest(&format!("{passage}{added}"), &step.actions, variables);
    }
    let added = additions(&|parts| Some(&parts.expect));
    exercise.expect.digest = of_expect(&format!("{}{added}", exercise.expect.digest), exercise);
}

/// The exercise, and the digest of each step's text.
fn parse(source: &Source, name: &str) -> Result<(Exercise, Vec<String>)> {
    let outline = Outline::of(blocks::blocks(source)?, &source.name);
    if outline.steps.is_empty() {
        let failure = source.error(1, "the exercise has no steps");
        bail!(failure.hint("steps are a numbered list under a paragraph `**Do**` or a heading `Do`"));
    }
    let digests = outline.steps.iter().map(Passage::digest).collect();
    let read_on = Some(outline.read_on.lead).filter(|text| !text.is_empty());
    let mut exercise = Exercise {
        name: name.to_owned(),
        title: outline.title.unwrap_or_else(|| name.to_owned()),
        about: match outline.topology.lead {
            lead if lead.is_empty() => lead,
            lead => format!("Topology: {lead}"),
        },
        steps: outline.steps.into_iter().zip(1..).map(|(passage, number)| step(passage, number)).collect(),
        expect: Expect {
            about: outline.expect.lead.clone(),
            digest: outline.expect.digest(),
            actions: actions(outline.expect),
            table: Table::Everything,
            ..Expect::default()
        },
        read_on: read_on.map(|text| Question { text, explanation: None }),
        teardown: actions(outline.teardown),
        warnings: outline
            .stray_fences
            .iter()
            .map(|line| {
                format!(
                    "{}:{line}: this fence never runs, since a heading or a bold label ended its section",
                    source.name
                )
            })
            .collect(),
        ..Exercise::default()
    };
    seats::assign(exercise.steps.iter_mut().flat_map(|step| &mut step.actions));
    seats::assign(&mut exercise.expect.actions);
    seats::assign(&mut exercise.teardown);
    Ok((exercise, digests))
}

fn step(passage: Passage, number: usize) -> Step {
    let (title, about) = passage.title_and_rest();
    Step { number, title, about, actions: actions(passage), ..Step::default() }
}

fn actions(passage: Passage) -> Vec<Action> {
    passage.fences.into_iter().flat_map(commands).collect()
}

fn commands(fence: Fence) -> impl Iterator<Item = Action> {
    let pieces = bash::split(&fence.script);
    let (count, fence) = (pieces.len(), Rc::new(fence));
    pieces.into_iter().zip(1..).map(move |(piece, number)| Action {
        place: Place {
            file: fence.file.clone(),
            lines: fence.line + piece.lines.start..fence.line + piece.lines.end,
        },
        verb: Verb::Command(Command {
            text: piece.text,
            fence: fence.clone(),
            ends_fence: number == count,
            ..Command::default()
        }),
        on_failure: OnFailure::GoesOn,
        names: Vec::new(),
        needs: None,
        show: Vec::new(),
        makes: Vec::new(),
    })
}

#[cfg(test)]
mod tests;
