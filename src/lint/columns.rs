//! The check of a table's header against the columns that the server prints.

use anyhow::Result;

use super::{
    command::{code_of, resources},
    fault::{self, Fault, nearest},
    kinds::PageKinds,
    kubectl::Kubectl,
};
use crate::model::{
    Code,
    bash::Syntax,
    exercise::ShownCommand,
    journal::{Examined, Statement, StatementKind},
};

/// They leave a header as it is.
const PASS_LINES: [&str; 9] = ["egrep", "grep", "head", "less", "more", "sleep", "sort", "tail", "watch"];

#[derive(Default)]
struct Columns {
    printed: Vec<String>,
    only_wide: Vec<String>,
}

pub fn shows_header(command: &ShownCommand) -> bool {
    command.output.as_ref().is_some_and(|shown| shown.text.lines().any(is_header))
}

pub async fn check(
    command: &ShownCommand,
    kinds: &PageKinds<'_>,
    kubectl: &Kubectl,
) -> Result<Vec<Examined>> {
    let Some(shown) = &command.output else { return Ok(Vec::new()) };
    let headers: Vec<(&str, usize)> =
        shown.text.lines().zip(shown.line..).filter(|(line, _)| is_header(line)).collect();
    let columns = if headers.is_empty() { None } else { columns_of(command, kinds, kubectl).await? };
    let Some(columns) = columns else { return Ok(Vec::new()) };
    let fault = |(header, line): &(&str, usize)| {
        let unknown = unknown_columns(header, &columns.printed);
        let told = unknown.iter().map(|name| match columns.only_wide.contains(name) {
            true => format!("`{name}` is printed only with `-o wide`"),
            false => format!(
                "there is no column `{name}`{}",
                nearest(name, columns.printed.iter().map(String::as_str))
            ),
        });
        let detail =
            told.chain([format!("the server prints {}", columns.printed.join(", "))]).collect::<Vec<_>>();
        (!unknown.is_empty()).then(|| Fault::new(*line, Code::ColumnGone, detail.join("\n")))
    };
    let statement = Statement::new(StatementKind::Columns, &shown.file, shown.line, &code_of(command).0);
    Ok(fault::conclude(statement, &shown.text, headers.iter().filter_map(fault).collect(), &command.remarks))
}

fn is_header(line: &str) -> bool {
    let mut words = line.split_whitespace();
    matches!(words.next(), Some("NAME" | "NAMESPACE" | "LAST" | "LASTSEEN"))
        && words.next().is_some()
        && !line.contains(char::is_lowercase)
}

/// None unless every table of the output comes from a `get` whose kinds are known.
async fn columns_of(
    command: &ShownCommand,
    kinds: &PageKinds<'_>,
    kubectl: &Kubectl,
) -> Result<Option<Columns>> {
    let (mut columns, mut has_get) = (Columns::default(), false);
    for text in command.earlier.iter().chain([&command.text]) {
        for call in Syntax::of(text).calls.into_iter().filter(|call| !PASS_LINES.contains(&&*call.program)) {
            if call.program != "kubectl" {
                return Ok(None);
            }
            let parsed = kubectl.parse(&call).await?;
            match parsed.path.first().map_or("", String::as_str) {
                "get" => has_get = true,
                "apply" | "create" | "delete" | "label" | "patch" | "run" | "scale" | "set" | "expose"
                | "wait" => continue,
                _ => return Ok(None),
            }
            let named = resources(&parsed, kinds, command.place.lines.start).await?.unwrap_or_default();
            if named.is_empty()
                || parsed.has("--subresource")
                || parsed.values("--output").any(|it| it != "wide")
            {
                return Ok(None);
            }
            for kind in named {
                let of_kind = kinds.server.columns(&kind).await?;
                if of_kind.is_empty() {
                    return Ok(None);
                }
                for column in of_kind.iter() {
                    let is_printed = column.priority == 0 || parsed.has("--output");
                    let list = if is_printed { &mut columns.printed } else { &mut columns.only_wide };
                    list.extend(Some(column.name.to_uppercase()).filter(|name| !list.contains(name)));
                }
            }
            let added = [
                ("--all-namespaces", "NAMESPACE"),
                ("--show-labels", "LABELS"),
                ("--output-watch-events", "EVENT"),
            ];
            columns
                .printed
                .extend(added.iter().filter(|(flag, _)| parsed.has(flag)).map(|(_, name)| name.to_string()));
            let labels = parsed.values("--label-columns").flat_map(|it| it.split(','));
            columns.printed.extend(labels.filter_map(|label| Some(label.rsplit('/').next()?.to_uppercase())));
        }
    }
    Ok(has_get.then_some(columns))
}

/// A name may hold a space, and a page may part two columns by only one.
fn unknown_columns(header: &str, known: &[String]) -> Vec<String> {
    let mut unknown = Vec::new();
    for cell in header.split("  ").flat_map(|it| it.split('\t')) {
        let words: Vec<&str> =
            cell.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).collect();
        let (mut at, mut stray) = (0, Vec::new());
        while at < words.len() {
            let end = (at + 1..=words.len()).rfind(|end| known.contains(&words[at..*end].join(" ")));
            stray.extend(end.is_none().then_some(words[at]));
            at = end.unwrap_or(at + 1);
        }
        unknown.extend((!stray.is_empty()).then(|| if words.len() == 2 { &words } else { &stray }.join(" ")));
    }
    unknown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_found_however_they_are_spaced() {
        let known = ["NAME", "ACCESS MODES", "AGE"].map(String::from);
        assert_eq!(unknown_columns("NAME ACCESS MODES\tAGE  ...", &known), [""; 0]);
        assert_eq!(
            unknown_columns("NAME   ACCESSMODES   LAST SEEN AGE", &known),
            ["ACCESSMODES", "LAST SEEN"]
        );
    }
}
