//! Text laid out for a terminal. Whatever goes in is cleaned, so a page is safe to print.

use comfy_table::{ContentArrangement, Table, presets};
use console::Style;

use crate::terminal::{self, clean};

/// Emphasis. It only ever repeats what the words say, so nothing is lost without colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Quiet,
    Good,
    Notable,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Quiet => Style::new().dim(),
            Self::Good => Style::new().green(),
            Self::Notable => Style::new().yellow().bold(),
        }
    }
}

pub struct Page {
    text: String,
    width: usize,
}

impl Page {
    pub fn new() -> Self {
        Self::with_width(terminal::width())
    }

    pub fn with_width(width: usize) -> Self {
        Self { text: String::new(), width }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// One empty line, unless there is one already.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.wrapped(Tone::Strong, "", text);
    }

    pub fn paragraph(&mut self, text: &str) {
        self.wrapped(Tone::Plain, "", text);
    }

    /// Wraps `text` behind `lead`, with later lines hanging under the first.
    pub fn wrapped(&mut self, tone: Tone, lead: &str, text: &str) {
        let lead = clean(lead);
        let hang = " ".repeat(console::measure_text_width(&lead));
        let options = textwrap::Options::new(self.width)
            .initial_indent(&lead)
            .subsequent_indent(&hang)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for line in textwrap::wrap(clean(text).trim_end(), options) {
            self.push_line(tone, &line);
        }
    }

    /// Keeps the lines of `text` as they are, each behind `indent`.
    pub fn verbatim(&mut self, tone: Tone, indent: &str, text: &str) {
        for line in clean(text).lines() {
            self.push_line(tone, &format!("{indent}{line}"));
        }
    }

    /// A borderless table. Only the last column wraps, so names stay whole.
    pub fn table<R>(&mut self, header: &[&str], rows: impl IntoIterator<Item = R>)
    where
        R: IntoIterator<Item: AsRef<str>>,
    {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table.set_content_arrangement(ContentArrangement::Dynamic);
        table.set_width(u16::try_from(self.width + 2).unwrap_or(u16::MAX));
        table.set_header(header.iter().map(|cell| clean(cell)));
        for row in rows {
            table.add_row(row.into_iter().map(|cell| clean(cell.as_ref())));
        }
        let last = header.len().saturating_sub(1);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            column.set_constraint(if index == last {
                comfy_table::ColumnConstraint::LowerBoundary(comfy_table::Width::Fixed(16))
            } else {
                comfy_table::ColumnConstraint::ContentWidth
            });
        }
        for (index, line) in table.lines().enumerate() {
            self.push_line(if index == 0 { Tone::Strong } else { Tone::Plain }, &line);
        }
    }

    fn push_line(&mut self, tone: Tone, line: &str) {
        self.text += &format!("{}\n", tone.style().apply_to(line.trim_end()));
    }
}
