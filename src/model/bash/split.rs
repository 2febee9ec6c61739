//! Cutting a script into the commands that a learner would enter one by one.

use std::{ops::Range, sync::LazyLock};

use brush_parser::{ParseError, TokenizerError};
use regex::Regex;

use super::{pattern, syntax};

/// After this many parses of one unfinished command, the rest of the script is taken to belong to it.
const MOST_TRIES: usize = 500;

/// These last only until something else runs.
static NEEDS_PREVIOUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"PIPESTATUS|\$_(\W|$)"));

/// One command, with the comments before it.
#[derive(Debug, PartialEq, Eq)]
pub struct Piece {
    pub text: String,
    /// Counted from 0.
    pub lines: Range<usize>,
}

pub fn split(script: &str) -> Vec<Piece> {
    let lines: Vec<&str> = script.lines().collect();
    let mut pieces = Vec::new();
    let mut next = 0;
    while let Some(start) = (next..lines.len()).find(|at| !lines[*at].trim().is_empty()) {
        next = start + length_of_first(&lines[start..]);
        let text = lines[start..next].join("\n").trim_end_matches('\n').to_owned();
        pieces.push(Piece { lines: start..start + text.lines().count(), text });
    }
    pieces
}

/// How many lines the first command takes. One that bash would refuse ends where that shows.
fn length_of_first(lines: &[&str]) -> usize {
    let mut text = String::new();
    let mut awaited_tags: Option<String> = None;
    let (mut has_code, mut tries) = (false, 0);
    for (index, line) in lines.iter().enumerate() {
        text += line;
        text.push('\n');
        has_code |= !line.trim().is_empty() && !line.trim_start().starts_with('#');
        let is_continued = (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
        let is_in_document =
            awaited_tags.as_ref().is_some_and(|tags| line.trim().is_empty() || !tags.contains(line.trim()));
        let is_needed_next = lines.get(index + 1).is_some_and(|next| NEEDS_PREVIOUS.is_match(next));
        if !has_code || is_continued || is_in_document || is_needed_next {
            continue;
        }
        awaited_tags = match syntax::parse(&text) {
            Err(ParseError::Tokenizing {
                inner: TokenizerError::UnterminatedHereDocuments(tags, _), ..
            }) => Some(tags.replace(['\\', '\'', '"'], "")),
            Err(ParseError::Tokenizing { inner, .. }) if inner.is_incomplete() => None,
            Err(ParseError::ParsingAtEndOfInput) => None,
            _ => return index + 1,
        };
        tries += 1;
        if tries == MOST_TRIES {
            break;
        }
    }
    lines.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_splits(commands: &[&str]) {
        let found = split(&commands.join("\n"));
        assert_eq!(found.iter().map(|piece| piece.text.as_str()).collect::<Vec<_>>(), commands);
    }

    #[test]
    fn a_command_ends_where_bash_would_run_it() {
        assert_splits(&[
            "a; b &",
            "# why\n\nc \\\n  d |\n  e",
            "f &&\ng",
            "if a; then\n  b\nfi",
            "for x in a b\ndo\n  c\ndone",
            "case $x in\n  a) b ;;\nesac",
            "f() {\n  g\n}",
            "echo 'a\nb' \"c\nd\" $(e\nf)",
            "list=(\n  a b\n)",
            "# the end",
        ]);
    }

    #[test]
    fn a_here_document_belongs_to_its_command() {
        assert_splits(&[
            "cat <<'EOF' | kubectl apply -f -\nit's: $(\n\n# kept\nEOF",
            "cat <<-A <<\\B\n\ta\n\tA\nb\nB",
            "x=$(cat <<EOF\na\nEOF\n)",
            "cat << EOF >f\n EOF\nEOF",
            "cat <<EOF\nnever closed\nls",
        ]);
    }

    #[test]
    fn a_mistake_or_a_placeholder_swallows_no_later_command() {
        assert_splits(&["fi", "kubectl get node <the worker's name>", "echo )", "kubectl logs <pod>", "ls"]);
    }

    #[test]
    fn what_needs_the_previous_command_stays_with_it() {
        assert_splits(&["a | b\necho ${PIPESTATUS[0]}", "mkdir d\ncd $_", "echo $_x"]);
    }

    #[test]
    fn each_piece_knows_its_lines() {
        let lines: Vec<_> = split("\na\n\n# b\nb \\\n c\n").into_iter().map(|piece| piece.lines).collect();
        assert_eq!(lines, [1..2, 3..6]);
    }
}
