//! Deciding what each fence is: commands, their output, a file to save, or none of these.

mod commands;
mod entries;
mod files;
mod output;
mod prose;
mod shape;

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

pub use self::entries::Entry;
use self::{prose::Prose, shape::Likeness};
use super::{
    comments::{Overrides, Ruling},
    flow::Block,
    parts::{Code, Intent},
};
use crate::model::exercise::{FenceReading, FenceRole};

const SHELLS: [&str; 5] = ["sh", "bash", "shell", "zsh", "shell-script"];
/// Tags that say nothing about what a fence is.
const UNTELLING: [&str; 11] = [
    "",
    "console",
    "terminal",
    "shell-session",
    "sh-session",
    "shellsession",
    "none",
    "text",
    "txt",
    "plain",
    "plaintext",
];
const DATA: [&str; 8] = ["yaml", "yml", "json", "output", "log", "html", "http", "diff"];

/// What bears on a page from outside it.
pub struct Surroundings<'a> {
    pub folder: &'a Path,
    /// Those that `labctl.yaml` fills.
    pub placeholders: Vec<&'a str>,
}

/// How one fence was read.
#[derive(Debug)]
pub struct Reading {
    pub line: usize,
    pub first_line: usize,
    role: FenceRole,
    why: String,
    pub entries: Vec<Entry>,
    /// The fence as it was written, if it is nothing but these commands.
    pub script: Option<String>,
}

impl Reading {
    fn new(code: &Code, role: FenceRole, why: impl Into<String>) -> Self {
        Self {
            line: code.line,
            first_line: code.first_line,
            role,
            why: why.into(),
            entries: Vec::new(),
            script: None,
        }
    }

    pub fn summary(&self) -> FenceReading {
        FenceReading { line: self.line, role: self.role, why: self.why.clone(), file: None }
    }
}

/// One reading for each fence, in order.
pub fn read(blocks: &[Block], file: &str, surroundings: &Surroundings) -> Vec<Reading> {
    let mut reader = Reader {
        file,
        surroundings,
        readings: Vec::new(),
        prose: Prose::default(),
        latest: None,
        samples: HashMap::new(),
        files: HashSet::new(),
    };
    for (at, block) in blocks.iter().enumerate() {
        match block {
            Block::Heading { text, .. } => reader.heading(text),
            Block::Paragraph(text) => reader.prose.0.push(text),
            Block::Sample { line, url } => reader.sample(*line, url),
            Block::Code(code) => reader.fence(code, &blocks[at + 1..]),
        }
    }
    reader.readings
}

struct Reader<'a> {
    file: &'a str,
    surroundings: &'a Surroundings<'a>,
    readings: Vec<Reading>,
    prose: Prose<'a>,
    /// The fence before this one, if it holds commands.
    latest: Option<Latest>,
    /// The line and the URL of each sample so far, by its file's name.
    samples: HashMap<&'a str, (usize, &'a str)>,
    /// Those that the page has saved or named so far.
    files: HashSet<String>,
}

#[derive(Clone, Copy)]
struct Latest {
    index: usize,
    step: usize,
    /// A heading or a sample has come since.
    is_cut_off: bool,
    is_exact: bool,
    is_tagged: bool,
}

impl<'a> Reader<'a> {
    fn heading(&mut self, text: &'a str) {
        self.prose = Prose(vec![text]);
        // A heading such as "Expected output" is only a label.
        if !self.prose.announces_output() && !text.eq_ignore_ascii_case("expect") {
            self.cut_off();
            self.prose.0.retain(|text| prose::file_names(text).next().is_some());
        }
    }

    fn sample(&mut self, line: usize, url: &'a str) {
        self.samples.insert(url.rsplit('/').next().unwrap_or(url), (line, url));
        self.prose.0.clear();
        self.cut_off();
    }

    fn cut_off(&mut self) {
        self.latest.iter_mut().for_each(|latest| latest.is_cut_off = true);
    }

    fn fence(&mut self, code: &Code, ahead: &[Block]) {
        if let Intent::PassedOver(why) = code.intent {
            return self.readings.push(Reading::new(code, FenceRole::Ignored, why));
        }
        let mut reading = self.decide(code, ahead);
        let holds_commands = reading.role == FenceRole::Command;
        if holds_commands {
            self.fetch_samples(&mut reading);
        }
        overrule(&mut reading.entries, &code.overrides);
        self.latest = holds_commands.then_some(Latest {
            index: self.readings.len(),
            step: code.step,
            is_cut_off: false,
            is_tagged: SHELLS.contains(&&*code.language()),
            is_exact: code.overrides.exact,
        });
        self.readings.push(reading);
        self.prose.0.clear();
    }

    fn decide(&mut self, code: &Code, ahead: &[Block]) -> Reading {
        const RULED: &str = "a comment says so";
        let ignored = |why| Reading::new(code, FenceRole::Ignored, why);
        match &code.overrides.role {
            Some(Ruling::Skip) => return ignored("a comment says to skip it"),
            Some(Ruling::Save(name)) => return self.save(code, name, RULED),
            _ if code.text.trim().is_empty() => return ignored("it is empty"),
            Some(Ruling::Output) => return self.attach(code, RULED),
            Some(Ruling::Command) => return self.commands(code, Likeness::Output, RULED),
            None if code.intent == Intent::Runs => {
                return self.commands(code, Likeness::Output, "it is marked {{exec}}");
            }
            None => {}
        }
        let no_command = match self.as_commands(code) {
            Ok(reading) => return reading,
            Err(why) => why,
        };
        let as_output = self.as_output(code);
        let is_announced = as_output.is_ok() && self.prose.announces_output();
        if !is_announced && let Some((name, why)) = self.as_file(code, ahead, as_output.is_ok()) {
            return self.save(code, &name, why);
        }
        match as_output {
            Ok(why) => self.attach(code, why),
            Err(no_output) => ignored(no_command.unwrap_or(no_output)),
        }
    }

    /// The commands whose output this fence could be.
    fn awaiting(&self, code: &Code) -> Result<&[Entry], &'static str> {
        let is_near =
            |it: &Latest| !it.is_cut_off && (it.step == code.step || self.prose.names_step(it.step));
        let latest = self.latest.filter(is_near).ok_or("it is no command, and follows none")?;
        let entries = &self.readings[latest.index].entries;
        match entries.last() {
            Some(last) if last.stated.output.is_none() => Ok(entries),
            _ => Err("the command before it has its output already"),
        }
    }

    fn as_output(&self, code: &Code) -> Result<&'static str, &'static str> {
        let language = code.language();
        let is_known = [&SHELLS[..], &UNTELLING, &DATA].iter().any(|tags| tags.contains(&&*language));
        let commands = self.awaiting(code)?;
        if self.prose.announces_output() && entries::transcript(code, self.file).is_some() {
            return Err("it has prompts");
        }
        if !self.prose.announces_output()
            && (!is_known
                || commands::likeness_of(&code.text) == Likeness::Command && !self.drops_tag(code)
                || code.trailer.contains("copy"))
        {
            return Err("nothing says that it is a command or its output");
        }
        output::judge(&code.text, &language, &self.prose, commands)
    }

    fn attach(&mut self, code: &Code, why: &str) -> Reading {
        let last = self.latest.and_then(|latest| self.readings[latest.index].entries.last_mut());
        let Some(last) = last.filter(|last| last.stated.output.is_none()) else {
            return Reading::new(
                code,
                FenceRole::Ignored,
                "it is output, and no command before it lacks one",
            );
        };
        last.stated.output =
            entries::shown(&code.text.lines().collect::<Vec<_>>(), code.first_line, self.file);
        let exact = code.overrides.exact || self.latest.is_some_and(|latest| latest.is_exact);
        overrule(std::slice::from_mut(last), &Overrides { exact, ..code.overrides.clone() });
        let line = last.lines.start;
        Reading::new(code, FenceRole::Output, format!("of line {line}: {why}"))
    }
}

fn overrule(entries: &mut [Entry], overrides: &Overrides) {
    for stated in entries.iter_mut().map(|entry| &mut entry.stated) {
        stated.on = overrides.on.or(stated.on);
        stated.since = overrides.since.or(stated.since);
        stated.until = overrides.until.or(stated.until);
        stated.output.iter_mut().for_each(|output| output.exact |= overrides.exact);
    }
    if let Some(last) = entries.last_mut() {
        last.stated.fails |= overrides.fails;
    }
}
