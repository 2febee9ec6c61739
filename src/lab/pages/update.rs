//! `--update`: rewriting stale output in a page, and nothing else of it.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use similar::{ChangeTag, TextDiff};

use crate::base::files;
use crate::{
    model::journal::{Statement, Verdict},
    report::pages::TestedPage,
};

pub fn apply(page: &mut TestedPage) -> Result<()> {
    let mut stale: Vec<&mut Statement> = page
        .examined
        .iter_mut()
        .flat_map(|it| &mut it.statement)
        .filter(|it| it.verdict == Verdict::Differs)
        .collect();
    // From the end, so that the lines of those before stay where they are.
    stale.sort_by_key(|statement| std::cmp::Reverse(statement.line));
    for statement in stale {
        let (Some(old), Some(new)) = (&statement.expected, &statement.update) else { continue };
        let file = Path::new(&statement.file);
        let failed = || format!("cannot update {}", file.display());
        let Some(text) = rewritten(&fs::read_to_string(file).with_context(failed)?, statement.line, old, new)
        else {
            continue;
        };
        files::replace(file, &text)?;
        statement.updated = true;
    }
    Ok(())
}

/// None if `old` no longer stands at `line`, or if `new` would not be read back as output.
fn rewritten(text: &str, line: usize, old: &str, new: &str) -> Option<String> {
    let is_markup = |line: &str| {
        ["```", "~~~", "$ ", "{{<", "{{%"].iter().any(|start| line.trim_start().starts_with(start))
    };
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let start = line.checked_sub(1)?;
    let standing = lines.get(start..start + old.len())?;
    let indents: Vec<&str> = standing
        .iter()
        .zip(&old)
        .map(|(whole, end)| whole.trim_end().strip_suffix(end.trim_end()))
        .collect::<Option<_>>()?;
    let indent = indents.iter().zip(&old).find(|(_, end)| !end.trim().is_empty())?.0;
    let line_end = if standing.first()?.ends_with("\r\n") { "\r\n" } else { "\n" };
    let mut rewritten = lines[..start].concat();
    for change in TextDiff::from_slices(&old, &new).iter_all_changes() {
        match change.tag() {
            ChangeTag::Equal => rewritten += standing[change.old_index()?],
            ChangeTag::Insert
                if is_markup(change.value())
                    || change.value().contains(|c: char| c.is_control() && c != '\t') =>
            {
                return None;
            }
            ChangeTag::Insert => {
                rewritten += &format!("{}{line_end}", format!("{indent}{}", change.value()).trim_end())
            }
            ChangeTag::Delete => {}
        }
    }
    Some(rewritten + &lines[start + old.len()..].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "\u{feff}1. Look:\r\n   ```\r\n   A  B  \r\n   x  1\r\n   ```\r\nend";

    #[test]
    fn only_the_lines_that_differ_change() {
        let wanted = PAGE.replace("x  1\r\n", "x  0\r\n   y  2\r\n");
        assert_eq!(rewritten(PAGE, 3, "A  B  \nx  1\n", "A  B  \nx  0\ny  2\n").unwrap(), wanted);
    }

    #[test]
    fn a_page_that_was_edited_meanwhile_or_would_break_is_left() {
        assert_eq!(rewritten(PAGE, 2, "A  B\nx  1\n", "A  B\nx  0\n"), None);
        assert_eq!(rewritten(PAGE, 3, "A  B\nx  1\n", "A  B\n```\n"), None);
    }
}
