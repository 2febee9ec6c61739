//! brush-parser, kept from the texts on which it would panic, overflow the stack or take exponential time.

use std::sync::LazyLock;

use brush_parser::{ParseError, ParserOptions, Token, TokenizerError, ast};
use regex::Regex;

use super::{pattern, placeholders::defused};

const MOST_BYTES: usize = 256 << 10;
/// The tokenizer calls itself for each that is open, and only it can tell which are.
const MOST_EXPANSIONS: usize = 128;
/// The grammar tries each level several times over.
const DEEPEST_NESTING: usize = 8;
const DEEPEST_PARENTHESES: usize = 4;
/// Within `[[ ]]`, where each operator takes the grammar one call deeper.
const LONGEST_TEST: usize = 64;

static EXPANSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$(?<plain>\{[[:word:]]+\}|\([[:word:] ]+\))|\$[({\[]"));
/// A here-document whose tag is empty or starts with an expansion, on which the tokenizer may never end.
static ODD_TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(^|[^<])(<<<)*<<-?(\s|\\\n)*(['"\\\n]*(\$[({\['"]|`)|['"\\][\\'"\n]*([\s;&|<>()]|$))"#)
});

/// Why a text has no syntax tree.
#[derive(Debug)]
pub(super) enum Unparsed {
    /// Bash would read on, for one of these here-documents' tags if any are given.
    Unfinished {
        tags: Option<String>,
    },
    Wrong,
    /// It is past the limits here, and only bash can tell what it is.
    Beyond,
}

pub(super) fn parse(text: &str) -> Result<ast::Program, Unparsed> {
    let text = defused(text);
    let expansions = EXPANSION.captures_iter(&text).filter(|found| found.name("plain").is_none());
    if text.len() > MOST_BYTES || expansions.count() > MOST_EXPANSIONS || ODD_TAG.is_match(&text) {
        return Err(Unparsed::Beyond);
    }
    std::panic::catch_unwind(|| parse_bounded(&text)).unwrap_or(Err(Unparsed::Beyond))
}

fn parse_bounded(text: &str) -> Result<ast::Program, Unparsed> {
    let options = ParserOptions::default();
    let tokens = brush_parser::uncached_tokenize_str(text, &options.tokenizer_options()).map_err(
        |error| match error {
            TokenizerError::UnterminatedHereDocuments(tags, _) => Unparsed::Unfinished { tags: Some(tags) },
            error if error.is_incomplete() => Unparsed::Unfinished { tags: None },
            _ => Unparsed::Wrong,
        },
    )?;
    if nests_too_deeply(&tokens)
        || tokens.windows(2).any(is_huge_descriptor)
        || tokens.iter().any(is_deep_subscript)
    {
        return Err(Unparsed::Beyond);
    }
    brush_parser::parse_tokens(&tokens, &options).map_err(|error| match error {
        ParseError::ParsingAtEndOfInput => Unparsed::Unfinished { tags: None },
        _ => Unparsed::Wrong,
    })
}

/// As in `99999999999>file`.
fn is_huge_descriptor(pair: &[Token]) -> bool {
    matches!(pair, [Token::Word(number, _), Token::Operator(operator, _)]
        if operator.starts_with(['<', '>']) && number.bytes().all(|it| it.is_ascii_digit()) && number.parse::<i32>().is_err())
}

/// As in `a[b[c[d[e`. Subscripts have a grammar of their own.
fn is_deep_subscript(token: &Token) -> bool {
    let word = token.to_str().trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let is_document = token.to_str().ends_with('\n') && token.to_str().starts_with('[');
    word.starts_with('[') && !is_document && word.matches(['[', '(', '{']).count() > DEEPEST_PARENTHESES
}

/// Counts an opening word wherever it may be one, and a closing word only where it must be.
fn nests_too_deeply(tokens: &[Token]) -> bool {
    const LEADERS: [&str; 14] = [
        "if", "then", "elif", "else", "while", "until", "do", "{", "!", "time", "-p", "coproc", "function",
        "in",
    ];
    let mut open: Vec<&str> = Vec::new();
    let (mut after_operator, mut may_start, mut test_length) = (true, 2_u8, 0);
    for token in tokens {
        let (word, is_operator) = (token.to_str(), matches!(token, Token::Operator(..)));
        match word {
            "(" => open.push(")"),
            "{" => open.push("}"),
            "[[" => open.push("]]"),
            "if" if may_start > 0 => open.push("fi"),
            "case" if may_start > 0 => open.push("esac"),
            "for" | "while" | "until" if may_start > 0 => open.push("done"),
            "coproc" => open.push(""),
            _ if open.last() == Some(&word) && (after_operator || [")", "]]"].contains(&word)) => {
                open.truncate(open.len() - 1)
            }
            _ => {}
        }
        test_length = if open.contains(&"]]") { test_length + 1 } else { 0 };
        let parentheses = open.iter().filter(|it| [")", "esac"].contains(it)).count();
        if open.len() > DEEPEST_NESTING || parentheses > DEEPEST_PARENTHESES || test_length > LONGEST_TEST {
            return true;
        }
        after_operator = is_operator && !word.contains(['<', '>']);
        // A name may stand between `function` or `coproc` and the body.
        may_start = match word {
            "function" | "coproc" => 2,
            _ if is_operator || LEADERS.contains(&word) => 1,
            _ => may_start.saturating_sub(1),
        };
    }
    false
}

/// The commands in the outermost `$( )` and backquotes of a word, or of a here-document, where quotes are text.
pub(super) fn substitutions(text: &str, is_document: bool) -> Vec<&str> {
    let bytes = text.as_bytes();
    let (mut found, mut at, mut is_quoted) = (Vec::new(), 0, is_document);
    while at < bytes.len() {
        let (start, end) = match &bytes[at..] {
            [b'\\', ..] => (None, at + 1),
            [b'\'', ..] if !is_quoted => (None, closing(bytes, at + 1, b'\'')),
            [b'"', ..] => {
                is_quoted = is_document || !is_quoted;
                (None, at)
            }
            [b'`', ..] => (Some(at + 1), closing(bytes, at + 1, b'`')),
            // Arithmetic is no command, though it may hold one.
            [b'$', b'(', b'(', ..] => (None, at + 2),
            [b'$', b'(', ..] => (Some(at + 2), closing_parenthesis(bytes, at + 2)),
            _ => (None, at),
        };
        found.extend(start.and_then(|start| text.get(start..end)));
        at = end + 1;
    }
    found
}

fn closing(bytes: &[u8], mut at: usize, mark: u8) -> usize {
    while at < bytes.len() && bytes[at] != mark {
        at += if bytes[at] == b'\\' && mark != b'\'' { 2 } else { 1 };
    }
    at.min(bytes.len())
}

fn closing_parenthesis(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0;
    while at < bytes.len() {
        match bytes[at] {
            b'\\' => at += 1,
            quote @ (b'\'' | b'"') => at = closing(bytes, at + 1, quote),
            b'(' => depth += 1,
            b')' if depth == 0 => break,
            b')' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    at.min(bytes.len())
}
