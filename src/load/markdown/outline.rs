//! Sorting a document's blocks into an exercise's sections and steps.

use pulldown_cmark::HeadingLevel;
use sha2::{Digest, Sha256};

use super::blocks::Block;
use crate::model::exercise::Fence;

const LONGEST_TITLE: usize = 64;

#[derive(Default)]
pub struct Outline {
    pub title: Option<String>,
    pub topology: Passage,
    pub steps: Vec<Passage>,
    pub expect: Passage,
    pub read_on: Passage,
    pub teardown: Passage,
    /// The lines of shell fences that come after the first step, yet stand in no section that runs.
    pub stray_fences: Vec<usize>,
}

/// Prose, then fences, each with the prose that follows it.
#[derive(Default)]
pub struct Passage {
    pub lead: String,
    pub fences: Vec<Fence>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Topology,
    Do,
    Expect,
    ReadOn,
    Teardown,
    /// Something else has interrupted Do, whose list may yet go on.
    Aside,
    Other,
}

impl Section {
    fn named(name: &str) -> Option<Self> {
        let without_aside = name.split('(').next().unwrap_or_default();
        match without_aside.trim().trim_end_matches([':', '.']).to_lowercase().as_str() {
            "topology" => Some(Self::Topology),
            "do" => Some(Self::Do),
            "expect" => Some(Self::Expect),
            "read on" => Some(Self::ReadOn),
            "teardown" => Some(Self::Teardown),
            _ => None,
        }
    }

    fn ended(self) -> Self {
        if matches!(self, Self::Do | Self::Aside) { Self::Aside } else { Self::Other }
    }
}

/// What stands between a section's name and its text.
const SEPARATORS: [char; 4] = ['—', '–', '-', ':'];

/// Whether bold words name what follows, and are no mere emphasis at the start of a sentence.
fn is_label(bold: &str, rest: &str) -> bool {
    bold.ends_with(':') || rest.trim().is_empty() || rest.trim_start().starts_with(SEPARATORS)
}

impl Outline {
    pub fn of(blocks: Vec<Block>, file: &str) -> Self {
        let mut outline = Self::default();
        // What Do says before its list belongs to the first step.
        let mut preface = Passage::default();
        let (mut section, mut level) = (Section::Other, None::<HeadingLevel>);
        for block in blocks {
            let mut fence = None;
            let prose = match block {
                Block::Heading(own, text) => match Section::named(&text) {
                    Some(named) => {
                        (section, level) = (named, Some(own));
                        continue;
                    }
                    None if level.is_some_and(|level| own > level) => text,
                    None => {
                        outline.title = outline.title.or((own == HeadingLevel::H1).then_some(text));
                        section = section.ended();
                        continue;
                    }
                },
                Block::Labelled(label, rest) => match Section::named(&label) {
                    Some(named) => {
                        (section, level) = (named, None);
                        rest.trim_start().trim_start_matches(SEPARATORS).trim().to_owned()
                    }
                    None if is_label(&label, &rest) => {
                        section = section.ended();
                        continue;
                    }
                    None => label + &rest,
                },
                Block::Item(number) => {
                    let goes_on = section == Section::Aside && number == outline.steps.len() as u64 + 1;
                    if section == Section::Do || goes_on {
                        section = Section::Do;
                        outline.steps.push(std::mem::take(&mut preface));
                    }
                    continue;
                }
                Block::Prose(text) => text,
                Block::Shell { script, line } => {
                    let shown = textwrap::indent(script.trim_end(), "  ");
                    let runs = matches!(section, Section::Do | Section::Expect | Section::Teardown);
                    if matches!(section, Section::Aside | Section::Other) && !outline.steps.is_empty() {
                        outline.stray_fences.push(line - 1);
                    }
                    fence = (runs && !shown.is_empty()).then(|| Fence {
                        script,
                        line,
                        file: file.to_owned(),
                        ..Fence::default()
                    });
                    shown
                }
            };
            let passage = match section {
                Section::Topology => &mut outline.topology,
                Section::Do if outline.steps.is_empty() && fence.is_none() && preface.fences.is_empty() => {
                    &mut outline.topology
                }
                Section::Do => outline.steps.last_mut().unwrap_or(&mut preface),
                Section::Expect => &mut outline.expect,
                Section::ReadOn => &mut outline.read_on,
                Section::Teardown => &mut outline.teardown,
                Section::Aside | Section::Other => continue,
            };
            match fence {
                Some(fence) => passage.fences.push(fence),
                None => passage.add(&prose),
            }
        }
        outline
    }
}

impl Passage {
    fn add(&mut self, paragraph: &str) {
        let text = self.fences.last_mut().map_or(&mut self.lead, |fence| &mut fence.afterword);
        if !text.is_empty() && !paragraph.is_empty() {
            *text += "\n\n";
        }
        *text += paragraph;
    }

    /// Changes with any word or any character of a command, but not when prose is wrapped anew.
    pub fn digest(&self) -> String {
        let mut digest = Sha256::new_with_prefix(&self.lead);
        for fence in &self.fences {
            digest.update(format!("\0{}\0{}", fence.script, fence.afterword));
        }
        hex::encode(&digest.finalize()[..4])
    }

    /// The first sentence and the rest, or if that sentence is long, its start and the whole.
    pub fn title_and_rest(&self) -> (String, String) {
        let ends = self
            .lead
            .match_indices([' ', '\n'])
            .filter(|(at, space)| *space == "\n" || self.lead[..*at].ends_with(['.', '?']));
        let (sentence, rest) = self.lead.split_at(ends.map(|(at, _)| at).next().unwrap_or(self.lead.len()));
        match &textwrap::wrap(sentence.trim_end_matches(['.', ':']), LONGEST_TITLE)[..] {
            [first, _, ..] => (format!("{first}…"), self.lead.clone()),
            [whole] if !whole.is_empty() => {
                (whole.to_string(), rest.trim_start_matches([' ', '\n']).to_owned())
            }
            _ => ("Run these commands".to_owned(), self.lead.clone()),
        }
    }
}
