//! Fences that the reader is to save, and the command that saves one.

use std::{path::Path, sync::LazyLock};

use regex::Regex;

use super::{Entry, prose, shape};
use crate::{
    base::text::shell_word,
    load::{markdown::parts::Code, pattern},
    model::exercise::Purpose,
};

static FILE_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?:kubectl|k)\b[^|;\n]*\b(?:apply|create|replace)\b[^|;\n]*\s(?:-f|--filename)[ =]+["']?([\w~./-]+\.(?:ya?ml|json))\b"#,
    )
});
static TITLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:\b(?:title|file|filename)=["']?|^\w+:)([\w./-]+\.\w+)"#));

/// The first local manifest that some commands send, unless they write it first.
pub fn first_sent(commands: &str) -> Option<&str> {
    let name = FILE_FLAG.captures(commands)?.get(1)?;
    let before = shape::code_lines(&commands[..name.start()]);
    let is_written = |line: &str| {
        line.contains(plain(name.as_str())) && !line.trim_start().starts_with("cat ") || line.contains('>')
    };
    (!before.into_iter().any(is_written)).then_some(name.as_str())
}

/// The name in a fence's `title=`.
pub fn titled(code: &Code) -> Option<&str> {
    Some(TITLE.captures(&code.info)?.get(1)?.as_str())
}

/// The name in a first line such as `# pod.yaml`.
pub fn self_named(code: &Code) -> Option<&str> {
    let comment = code.text.lines().next()?.strip_prefix('#')?.trim();
    prose::file_names(comment).find(|name| *name == comment)
}

pub fn plain(name: &str) -> &str {
    name.trim_start_matches("./")
}

pub fn saving(code: &Code, name: &str) -> Entry {
    let text = textwrap::dedent(&code.text);
    // Longer than any line that could be taken for it.
    let longest = text.lines().filter(|line| line.starts_with("EOF")).map(str::len).max();
    let end = format!("EOF{}", "_".repeat(longest.map_or(0, |length| length - 2)));
    let word = |path: &str| match path.strip_prefix("~/") {
        Some(rest) => format!("~/{}", shell_word(rest)),
        None if path == "~" => path.to_owned(),
        None => shell_word(path),
    };
    let folder = Path::new(name).parent().and_then(Path::to_str).filter(|folder| !["", "."].contains(folder));
    let make = folder.map(|folder| format!("mkdir -p -- {} && ", word(folder))).unwrap_or_default();
    let body: String = text.lines().flat_map(|line| [line, "\n"]).collect();
    let lines = code.first_line..code.first_line + text.lines().count().max(1);
    Entry::generated(format!("{make}cat > {} <<'{end}'\n{body}{end}", word(name)), Purpose::Prepares, lines)
}

/// What a reader does who clicks on a sample.
pub fn downloading(url: &str, name: &str, line: usize) -> Entry {
    let text = format!("curl -fsSL -o {} {}", shell_word(name), shell_word(url));
    Entry::generated(text, Purpose::Prepares, line..line + 1)
}
