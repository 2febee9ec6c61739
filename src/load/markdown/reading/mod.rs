//! Deciding what each fence is: commands, their output, a file to save, or none of these.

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
    seats::OUTSIDE_PROGRAMS,
};
use crate::{
    load::assets,
    model::{
        bash::Syntax,
        exercise::{FenceReading, FenceRole},
    },
};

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

    /// The error says why not, where the fence does look like commands.
    fn as_commands(&self, code: &Code) -> Result<Reading, Option<&'static str>> {
        let language = code.language();
        let (is_shell, is_untelling) = (SHELLS.contains(&&*language), UNTELLING.contains(&&*language));
        let first = shape::code_lines(&code.text).next().unwrap_or_default();
        // Commands that write YAML are often tagged for it.
        let writes_data =
            ["yaml", "yml"].contains(&&*language) && (first.contains("<<") || first.contains("kubectl "));
        if !is_shell && !is_untelling && !writes_data {
            return Err((!DATA.contains(&&*language)).then_some("it is in another language"));
        }
        let transcript = entries::transcript(code, self.file);
        let likeness = likeness_of(&code.text);
        if let Intent::NeverRuns(why) = code.intent {
            return Err((transcript.is_some() || likeness == Likeness::Command).then_some(why));
        }
        if let Some(entries) = transcript {
            if self.prose.announces_output() && self.repeats_latest(&entries) {
                return Err(Some("it repeats the command before it"));
            }
            return Ok(self.runnable(code, entries, "it has prompts"));
        }
        let awaits_output = self.awaiting(code).is_ok();
        let may_be_output = self.prose.announces_output()
            || awaits_output
                && !self.prose.invites_to_run()
                && (self.prose.0.is_empty() || self.prose.hints_at_output());
        if code.intent == Intent::RunsUnlessOutput {
            let is_hinted = language.is_empty()
                && may_be_output
                && !self.prose.0.is_empty()
                && likeness < Likeness::Command;
            let is_output = likeness == Likeness::Output
                || is_hinted
                || self.prose.announces_output() && (awaits_output || likeness < Likeness::Command);
            return if is_output {
                Err(None)
            } else {
                Ok(self.commands(code, Likeness::Odd, "it stands in a section that runs"))
            };
        }
        let why = match likeness {
            _ if self.prose.announces_output() || may_be_output && self.drops_tag(code) => return Err(None),
            Likeness::Command => "it starts with a known program",
            Likeness::Plausible | Likeness::Bare if is_shell && !may_be_output => {
                "it is tagged as shell, and is nothing like output"
            }
            Likeness::Plausible if self.prose.invites_to_run() && first.contains(" -") => {
                "the prose says to run it"
            }
            _ => return Err(None),
        };
        if self.prose.illustrates() {
            return Err(Some("the prose gives it as an illustration"));
        }
        if code.text.starts_with("#!") && !self.prose.invites_to_run() || self.names_script(code) {
            return Err(Some("it lists a script"));
        }
        Ok(self.runnable(code, entries::script(code, self.file, Likeness::Plausible), why))
    }

    /// Whether it lacks the tag of the commands before it, and is not for kubectl or its like.
    fn drops_tag(&self, code: &Code) -> bool {
        let calls_outside =
            |line: &str| line.split_whitespace().any(|it| it == "k" || OUTSIDE_PROGRAMS.contains(&it));
        self.latest.is_some_and(|latest| latest.is_tagged)
            && !SHELLS.contains(&&*code.language())
            && !shape::code_lines(&code.text).next().is_some_and(calls_outside)
    }

    fn names_script(&self, code: &Code) -> bool {
        self.prose
            .file_to_save()
            .is_some_and(|name| name.ends_with(".sh") && !code.text.contains(files::plain(name)))
    }

    fn repeats_latest(&self, entries: &[Entry]) -> bool {
        let latest = self.latest.and_then(|latest| self.readings[latest.index].entries.last());
        latest.zip(entries.first()).is_some_and(|(latest, first)| latest.text == first.text)
    }

    /// All of a fence's commands.
    fn commands(&self, code: &Code, least: Likeness, why: &str) -> Reading {
        let entries =
            entries::transcript(code, self.file).unwrap_or_else(|| entries::script(code, self.file, least));
        with_entries(code, entries, why.to_owned())
    }

    /// Those that are no summaries of syntax.
    fn runnable(&self, code: &Code, entries: Vec<Entry>, why: &str) -> Reading {
        let is_summary = |entry: &Entry| {
            let fill = |text: String, placeholder: &&str| text.replace(placeholder, "x");
            entry.elsewhere.is_none()
                && shape::is_summary(&self.surroundings.placeholders.iter().fold(entry.text.clone(), fill))
        };
        let (summaries, entries): (Vec<Entry>, Vec<Entry>) = entries.into_iter().partition(is_summary);
        match summaries.first() {
            None => with_entries(code, entries, why.to_owned()),
            Some(_) if entries.is_empty() => {
                Reading::new(code, FenceRole::Ignored, "it is a summary of syntax")
            }
            Some(first) => {
                let why =
                    format!("{why}; line {} is a summary of syntax, and does not run", first.lines.end - 1);
                Reading { script: None, ..with_entries(code, entries, why) }
            }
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
                || likeness_of(&code.text) == Likeness::Command && !self.drops_tag(code)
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

    fn as_file(&self, code: &Code, ahead: &[Block], could_be_output: bool) -> Option<(String, &'static str)> {
        let is_printed = shape::kind(&code.text).is_some_and(|kind| kind != shape::Kind::Document);
        if is_printed || code.text.lines().any(shape::is_elision) {
            return None;
        }
        let is_manifest = shape::is_whole_manifest(&code.text);
        let mut section =
            ahead.iter().take(8).take_while(|it| matches!(it, Block::Paragraph(_) | Block::Code(_)));
        let next = section.find_map(|block| if let Block::Code(next) = block { Some(next) } else { None });
        let sent = next.and_then(|next| files::first_sent(&next.text)).filter(|_| is_manifest);
        let after = ahead.first().and_then(|it| {
            if let Block::Paragraph(text) = it { prose::file_saved_after(text) } else { None }
        });
        let named = files::titled(code).or(self.prose.file_to_save()).or(files::self_named(code)).or(after);
        let is_data = |name: &&str| [".yaml", ".yml", ".json"].iter().any(|end| name.ends_with(end));
        let named =
            named.filter(|name| !is_data(name) || shape::kind(&code.text) == Some(shape::Kind::Document));
        let edited = self.edited().filter(|name| is_manifest && is_data(&name.as_str()));
        let is_new = |name: &str| {
            !self.files.contains(files::plain(name))
                && !self.samples.contains_key(files::plain(name))
                && assets::within(self.surroundings.folder, name).is_none()
        };
        match (named, sent) {
            (Some(_), Some(sent)) if self.prose.mentions(files::plain(sent)) => {
                Some((sent.to_owned(), "the prose names it"))
            }
            (Some(name), _) if assets::is_inward(name.as_ref()) && !name.starts_with('~') => {
                Some((name.to_owned(), "the page names it"))
            }
            _ if edited.is_some() => edited.map(|name| (name, "the command before it opens that file")),
            (_, Some(sent)) if is_new(sent) || !could_be_output && !self.is_given(sent) => {
                Some((sent.to_owned(), "the next command sends it"))
            }
            _ => None,
        }
    }

    /// Whether the page comes with a file, so that a fence can only be a picture of it.
    fn is_given(&self, name: &str) -> bool {
        self.samples.contains_key(files::plain(name))
            || assets::within(self.surroundings.folder, name).is_some()
    }

    /// The file that the last command opens in an editor.
    fn edited(&self) -> Option<String> {
        let last = self.readings[self.latest.filter(|it| !it.is_cut_off)?.index].entries.last()?;
        let editor = Syntax::of(&last.text).calls.into_iter().rfind(output::is_editor)?;
        editor.arguments.last().filter(|_| editor.program != "kubectl").cloned()
    }

    fn save(&mut self, code: &Code, name: &str, why: &str) -> Reading {
        self.files.insert(files::plain(name).to_owned());
        let entries = vec![files::saving(code, name)];
        Reading { entries, ..Reading::new(code, FenceRole::File, format!("saved as {name}: {why}")) }
    }

    /// Notes the files that commands name. One that is a sample, and nowhere else, is downloaded first.
    fn fetch_samples(&mut self, reading: &mut Reading) {
        let mut downloads = Vec::new();
        for entry in &reading.entries {
            let is_reader = entry.text.contains("kubectl ") && !entry.text.contains('>');
            for word in assets::words(&entry.text).filter(|word| word.contains('.')) {
                let is_download = word.contains("://") && !is_reader;
                let name =
                    if is_download { word.rsplit('/').next().unwrap_or(word) } else { files::plain(word) };
                if self.files.insert(name.to_owned())
                    && is_reader
                    && let Some((line, url)) = self.samples.get(name)
                    && assets::within(self.surroundings.folder, name).is_none()
                {
                    downloads.push(files::downloading(url, name, *line));
                }
            }
        }
        if !downloads.is_empty() {
            reading.entries.splice(..0, downloads);
            reading.script = None;
        }
    }
}

/// That of the first line, or where that only sets a variable, of the first line after such lines.
fn likeness_of(text: &str) -> Likeness {
    let mut lines = shape::code_lines(text).map(|line| (line, shape::likeness(line))).peekable();
    let first = lines.peek().map_or(Likeness::Odd, |(_, likeness)| *likeness);
    let after = lines.find(|(line, likeness)| *likeness != Likeness::Bare || !line.contains('='));
    after.map_or(first, |(_, likeness)| if likeness == Likeness::Command { likeness } else { first })
}

fn with_entries(code: &Code, entries: Vec<Entry>, why: String) -> Reading {
    if entries.is_empty() {
        return Reading::new(code, FenceRole::Ignored, "it holds no command");
    }
    let typed = entries.iter().flat_map(|entry| shape::code_lines(&entry.text));
    let script = typed.eq(shape::code_lines(&code.text)).then(|| code.text.clone());
    Reading { entries, script, ..Reading::new(code, FenceRole::Command, why) }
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
