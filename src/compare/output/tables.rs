//! Output with one or more tables, and perhaps other lines around them.

use super::{
    headerless,
    judge::Comparer,
    lines::{Line, joined, squeezed},
    outcome::{Outcome, Part},
    pattern::{Extent, Pattern},
    real::Real,
    rows::{self, MoreRows},
    table::{self, Table},
    text,
    volatile::ValuePlace,
};
use crate::model::builtin;

pub struct Tables<'a> {
    pub tables: Vec<Table<'a>>,
    prose: Vec<Line<'a>>,
}

impl<'a> Tables<'a> {
    pub fn read(judge: &Comparer, real: &[Line<'a>]) -> Self {
        let (mut tables, mut prose): (Vec<Table>, _) = (Vec::new(), Vec::new());
        let is_listing = judge.command.lists || judge.command.picks_columns;
        // How many columns the table has that is being read.
        let mut open = 0;
        for line in real {
            let cells = table::spaced_cells(line.text);
            let names_objects = cells.first().is_some_and(|cell| matches!(cell.text, "NAME" | "NAMESPACE"));
            let may_start =
                names_objects || (open == 0 && (cells.len() > 1 || (is_listing && line.number == 0)));
            if may_start && table::is_header(line.text) {
                tables.push(Table { header: *line, rule: None, rows: Vec::new() });
                open = cells.len();
                continue;
            }
            let is_sentence = open > 1 && cells.len() == 1 && line.content().contains(' ');
            if line.is_blank() || is_sentence {
                open = 0;
            }
            match tables.last_mut().filter(|_| open > 0) {
                Some(table) => table.rows.push(*line),
                None if line.is_blank() => {}
                None => prose.push(*line),
            }
        }
        Tables { tables, prose }
    }

    pub fn compare(&self, judge: &'a Comparer<'a>, shown: &[Line<'a>], real: &[Line<'a>]) -> Outcome {
        let mut outcome = Outcome::default();
        let (before, tables) = self.split(judge, shown, &mut outcome);
        if tables.is_empty() {
            return self.compare_excerpt(judge, shown, real);
        }
        if before.iter().any(|line| !line.is_blank() && !line.is_gap()) {
            outcome.add(self.compare_excerpt(judge, &before, real));
        }
        // A watch prints a row for each change, and no two runs see the same ones.
        let more = if judge.command.watches { MoreRows::Allowed } else { MoreRows::OnlyAfterGap };
        let mut unused: Vec<&Table> = self.tables.iter().collect();
        for table in &tables {
            let tried = unused.iter().enumerate().take_while(|_| judge.spend(1));
            let tried = tried
                .filter(|(_, real)| resource_of(table).zip(resource_of(real)).is_none_or(|(a, b)| a == b));
            let best =
                Outcome::best(tried.map(|(at, real)| (at, rows::compare_table(judge, table, real, more))));
            match best {
                Some((at, found)) => {
                    unused.remove(at);
                    outcome.add(found);
                }
                None => {
                    let mut rows: Vec<&Line> = table.rows.iter().filter(|row| !row.is_gap()).collect();
                    rows.extend(rows.is_empty().then_some(&table.header));
                    for row in rows {
                        outcome.differ(Part::Row, row.number, "row", row.text, None);
                        outcome.name_object(name_in(table, row));
                    }
                    table.rows.iter().chain([&table.header]).for_each(|line| outcome.remove(line));
                }
            }
        }
        let is_open = judge.command.is_several || judge.command.watches || shown.iter().any(Line::is_gap);
        for table in unused {
            match shown.iter().rfind(|line| !line.is_blank()).filter(|_| !is_open) {
                Some(last) => {
                    outcome.differ(
                        Part::Row,
                        last.number,
                        "table",
                        "",
                        table.rows.first().map(|row| row.text).or(Some(table.header.text)),
                    );
                    let lines = [&table.header].into_iter().chain(&table.rows);
                    let margin = tables[0].header.margin();
                    let added: String = lines.map(|line| format!("\n{margin}{}", line.text)).collect();
                    outcome.replace(last.end()..last.end(), format!("\n{added}"));
                }
                None => outcome.ignore("other tables"),
            }
        }
        outcome
    }

    /// The page's lines before its first table, and its tables without the lines that are real prose.
    fn split(
        &self,
        judge: &Comparer,
        shown: &[Line<'a>],
        outcome: &mut Outcome,
    ) -> (Vec<Line<'a>>, Vec<Table<'a>>) {
        let (mut before, mut tables): (_, Vec<Table>) = (Vec::new(), Vec::new());
        let prose: Vec<Real> =
            self.prose.iter().map(|line| Real::new(judge, line.text, ValuePlace::Text)).collect();
        let mut is_apart = true;
        for line in shown {
            let names_column = || {
                let mut known = self.tables.iter().take_while(|table| judge.spend(table.header.text.len()));
                let first = line.text.split_whitespace().next();
                known.any(|table| table.header.text.split_whitespace().any(|name| Some(name) == first))
            };
            let is_header = table::is_header(line.text)
                && (names_column() || (is_apart && squeezed(line.text).contains(' ')));
            is_apart = line.is_blank() || (tables.is_empty() && !is_header);
            match tables.last_mut() {
                _ if is_header => tables.push(Table { header: *line, rule: None, rows: Vec::new() }),
                None => before.push(*line),
                Some(_) if line.is_blank() => {}
                Some(table) => {
                    let pattern = Pattern::new(line.text);
                    let mut lines = prose.iter().take_while(|_| !line.is_gap() && judge.spend(1));
                    match lines.find_map(|real| pattern.matches(judge, real, Extent::Start, "")) {
                        Some(found) => outcome.add(found),
                        None => table.rows.push(*line),
                    }
                }
            }
        }
        (before, tables)
    }

    /// Without the header, the page quotes some rows, or some words.
    fn compare_excerpt(&self, judge: &Comparer, shown: &[Line], real: &[Line]) -> Outcome {
        let mut cells_of_rows: Vec<Vec<Real>> = Vec::new();
        for table in &self.tables {
            let columns = table::spaced_cells(table.header.text);
            for row in table.rows.iter().take_while(|_| judge.spend(columns.len())) {
                let cells = table::real_cells(row.text, &columns).into_iter().zip(&columns);
                let cells =
                    cells.map(|(cell, column)| Real::new(judge, cell, ValuePlace::Column(column.text)));
                cells_of_rows.push(cells.collect());
            }
        }
        let mut rows: Vec<Real> = cells_of_rows.iter().map(Real::joined).collect();
        rows.extend(self.prose.iter().map(|line| Real::new(judge, line.text, ValuePlace::Text)));
        let as_rows = headerless::compare_lines(judge, shown, &rows, Extent::Start, MoreRows::Allowed);
        if as_rows.holds() {
            return as_rows;
        }
        if let Some(as_cells) = headerless::compare_some_cells(judge, shown, &cells_of_rows) {
            return as_cells;
        }
        let as_text = text::compare(judge, shown, &joined(real));
        let is_of_rows = as_rows.differences.iter().all(|difference| difference.observed.is_some());
        if as_text.holds() || !is_of_rows { as_text } else { as_rows }
    }
}

fn name_in<'a>(table: &Table, row: &Line<'a>) -> Option<&'a str> {
    let column = usize::from(table.header.content().starts_with("NAMESPACE"));
    row.text.split_whitespace().nth(column)
}

/// The built-in resource that its rows name, as those of `kubectl get all` do.
fn resource_of(table: &Table) -> Option<&'static str> {
    let (word, _) = name_in(table, table.rows.first()?)?.split_once('/')?;
    builtin::kinds().find(|kind| kind.is_called(word)).map(|kind| kind.plural)
}
