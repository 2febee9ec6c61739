//! Text laid out for a terminal. Whatever goes in is cleaned, so a page is safe to print.

use comfy_table::{Table, presets};
use console::Style;

use super::screen::{self, clean};

const GUTTER: usize = 2;
const NARROWEST_WRAP: usize = 16;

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
    styled: bool,
}

impl Page {
    pub fn new() -> Self {
        Self::with_width(screen::width())
    }

    pub fn with_width(width: usize) -> Self {
        Self { text: String::new(), width, styled: true }
    }

    /// A page for storing: the same on every terminal, with no colour.
    pub fn plain() -> Self {
        Self { styled: false, ..Self::with_width(200) }
    }

    /// The same, for text that will stand indented on 80 columns.
    pub fn narrow() -> Self {
        Self { width: 78, ..Self::plain() }
    }

    /// A page without colour, for showing on stderr.
    pub fn plain_for_terminal() -> Self {
        Self { styled: false, ..Self::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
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
        let options = between_words(self.width).initial_indent(&lead).subsequent_indent(&hang);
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

    /// A borderless table. Only the last column wraps, and only between words, so names stay whole.
    /// If the other columns leave it no room, each row stays on one long line.
    pub fn table<R>(&mut self, header: &[&str], rows: impl IntoIterator<Item = R>)
    where
        R: IntoIterator<Item: AsRef<str>>,
    {
        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(header.iter().map(|cell| clean(cell)));
        let mut rows: Vec<Vec<String>> =
            rows.into_iter().map(|row| row.into_iter().map(|cell| clean(cell.as_ref())).collect()).collect();
        let last = header.len().saturating_sub(1);
        let widest = |column: usize| {
            let cells = rows.iter().filter_map(|row| row.get(column)).flat_map(|cell| cell.lines());
            cells.chain([header[column]]).map(textwrap::core::display_width).max().unwrap_or(0)
        };
        let room = self.width.saturating_sub((0..last).map(|column| widest(column) + GUTTER).sum());
        if room >= NARROWEST_WRAP {
            for cell in rows.iter_mut().filter_map(|row| row.get_mut(last)) {
                *cell = textwrap::fill(cell, between_words(room));
            }
        }
        table.add_rows(rows);
        for column in table.column_iter_mut() {
            column.set_padding((0, GUTTER as u16));
        }
        for (index, line) in table.lines().enumerate() {
            self.push_line(if index == 0 { Tone::Strong } else { Tone::Plain }, &line);
        }
    }

    /// A table in which nothing wraps. The columns that do not fit go below, with the first one again.
    pub fn folded_table(&mut self, header: &[&str], rows: &[Vec<String>]) {
        let cell = |row: &Vec<String>, column: usize| row.get(column).cloned().unwrap_or_default();
        let width = |column: usize| {
            let cells = rows.iter().map(|row| textwrap::core::display_width(&cell(row, column)));
            cells.fold(header[column].len(), usize::max)
        };
        let mut parts = vec![vec![0]];
        for column in 1..header.len() {
            let fits = |part: &Vec<usize>| {
                part.iter().map(|it| width(*it) + GUTTER).sum::<usize>() + width(column) <= self.width
            };
            match parts.last_mut().filter(|part| part.len() == 1 || fits(part)) {
                Some(part) => part.push(column),
                None => parts.push(vec![0, column]),
            }
        }
        for part in parts {
            let titles: Vec<&str> = part.iter().map(|column| header[*column]).collect();
            self.table(&titles, rows.iter().map(|row| part.iter().map(|column| cell(row, *column))));
        }
    }

    fn push_line(&mut self, tone: Tone, line: &str) {
        let tone = if self.styled { tone } else { Tone::Plain };
        self.text += &format!("{}\n", tone.style().apply_to(line.trim_end()));
    }
}

pub(super) fn between_words(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(name: &str, text: &str) -> String {
        let mut page = Page::with_width(24);
        page.table(&["NAME", "WHY"], [[name, text]]);
        page.text
    }

    #[test]
    fn the_last_column_wraps_between_words() {
        assert_eq!(
            table("a", "see pd.csi.storage.gke.io now"),
            "NAME  WHY\na     see\n      pd.csi.storage.gke.io\n      now\n"
        );
    }

    #[test]
    fn a_row_with_no_room_stays_on_one_line() {
        assert_eq!(
            table("a-very-long-name", "waits for a consumer"),
            "NAME              WHY\na-very-long-name  waits for a consumer\n"
        );
    }

    #[test]
    fn columns_that_do_not_fit_go_below() {
        let mut page = Page::with_width(14);
        page.folded_table(&["NAME", "ONE", "TWO"], &[["a", "first", "second"].map(str::to_owned).into()]);
        assert_eq!(page.text, "NAME  ONE\na     first\nNAME  TWO\na     second\n");
    }
}
