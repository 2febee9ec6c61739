//! The check of one kubectl line: its subcommand, flags, resource types and field paths.

use std::rc::Rc;

use anyhow::Result;

use super::{
    fault::{self, Fault},
    kinds::{Kind, PageKinds},
    kubectl::{Kubectl, Parsed},
    paths,
};
use crate::base::release::Release;
use crate::model::{
    Code, Reason,
    bash::{Call, Syntax},
    builtin,
    exercise::{Remarks, ShownCommand},
    journal::{Examined, Statement, StatementKind},
};

pub fn kubectl_calls(text: &str) -> Vec<Call> {
    Syntax::of(text).calls.into_iter().filter(|call| call.program == "kubectl").collect()
}

/// Without the comments before it, and the line that it then starts on.
pub fn code_of(command: &ShownCommand) -> (String, usize) {
    let lead = command
        .text
        .lines()
        .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'))
        .count();
    (command.text.lines().skip(lead).collect::<Vec<_>>().join("\n"), command.place.lines.start + lead)
}

/// Whether it names a field, or a resource that this release may not serve.
pub fn needs_server(parsed: &Parsed, release: Release) -> bool {
    let is_served = |word: &str| {
        !word.contains('.')
            && builtin::kinds()
                .any(|it| it.is_called(word) && (it.first..=it.last).contains(&release.minor.into()))
    };
    let names_fields = parsed.path == ["explain"] || !templates(parsed).is_empty();
    resource_words(parsed).into_iter().any(|word| names_fields || !is_served(word))
}

/// With no `kinds`, only subcommands and flags are checked.
pub async fn check(
    command: &ShownCommand,
    kinds: Option<&PageKinds<'_>>,
    kubectl: &Kubectl,
) -> Result<Vec<Examined>> {
    let ((code, first_line), mut complaints) = (code_of(command), Vec::new());
    for call in kubectl_calls(&code) {
        let parsed = kubectl.parse(&call).await?;
        if let Some(kinds) = kinds {
            match resources(&parsed, kinds, first_line).await?.as_deref() {
                Err((word, reason)) => complaints.push((word.clone(), reason.clone())),
                Ok([kind]) if !parsed.has("--subresource") => {
                    complaints.extend(of_paths(&parsed, kind, kinds))
                }
                Ok(_) => {}
            }
        }
        complaints.extend(parsed.complaints);
    }
    let fault = |(word, reason): (String, Reason)| Fault {
        line: first_line + code.lines().position(|line| line.contains(&word)).unwrap_or(0),
        reason,
    };
    // An error that the page shows may be this very one.
    let shown = command.output.as_ref().map_or("", |it| &it.text);
    let is_shown = complaints
        .iter()
        .any(|(word, it)| it.is_finding() && shown.to_lowercase().contains("error") && shown.contains(word));
    let remarks =
        Remarks { is_marked_stale: command.remarks.is_marked_stale || is_shown, ..command.remarks.clone() };
    let statement = Statement::new(StatementKind::Command, &command.place.file, first_line, &code);
    Ok(fault::conclude(statement, &code, complaints.into_iter().map(fault).collect(), &remarks))
}

/// The kinds that a call names. The error has the word that names none.
pub async fn resources(
    parsed: &Parsed,
    kinds: &PageKinds<'_>,
    line: usize,
) -> Result<Result<Vec<Rc<Kind>>, (String, Reason)>> {
    let mut found = Vec::new();
    for word in resource_words(parsed) {
        let is_name = word.starts_with(char::is_alphabetic)
            && word.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        if !is_name || !word.contains(char::is_lowercase) {
            return Ok(Ok(Vec::new()));
        }
        match kinds.of_word(word, line).await? {
            Ok(named) => found.extend(named),
            Err(reason) => return Ok(Err((word.to_owned(), reason))),
        }
    }
    found.dedup_by(|one, other| Rc::ptr_eq(one, other));
    Ok(Ok(found))
}

fn resource_words(parsed: &Parsed) -> Vec<&str> {
    let operands =
        parsed.operands.iter().map(String::as_str).filter(|it| !it.contains('=') && !it.ends_with('-'));
    let typed = || operands.clone().filter_map(|it| Some(it.split_once('/')?.0));
    let Some(first) =
        operands.clone().next().filter(|_| !parsed.has("--filename") && !parsed.has("--kustomize"))
    else {
        return Vec::new();
    };
    match parsed.path.first().map_or("", String::as_str) {
        "explain" => first.split('.').take(1).collect(),
        "logs" | "exec" | "attach" | "port-forward" | "debug" if first.contains('/') => {
            typed().take(1).collect()
        }
        "get" | "describe" | "delete" | "edit" | "patch" | "label" | "annotate" | "scale" | "wait"
        | "expose" | "autoscale" | "taint" | "rollout" | "set" => {
            if first.contains('/') {
                typed().collect()
            } else {
                first.split(',').collect()
            }
        }
        _ => Vec::new(),
    }
}

/// The JSONPath templates in its flags.
fn templates(parsed: &Parsed) -> Vec<String> {
    let mut templates: Vec<String> = parsed.values("--sort-by").map(paths::braced).collect();
    let formats = parsed.values("--output").chain(parsed.values("--for"));
    for (format, value) in formats.map(|it| it.split_once('=').unwrap_or((it, ""))) {
        match format {
            "jsonpath" | "jsonpath-as-json" => {
                templates.extend([value].into_iter().chain(parsed.values("--template")).map(str::to_owned))
            }
            "custom-columns" => {
                templates.extend(value.split(',').filter_map(|it| Some(paths::braced(it.split_once(':')?.1))))
            }
            _ => {}
        }
    }
    templates
}

fn of_paths(parsed: &Parsed, kind: &Kind, kinds: &PageKinds) -> Vec<(String, Reason)> {
    let Some(shape) = kind.shape(&kinds.server.openapi) else { return Vec::new() };
    let mut templates = templates(parsed);
    let explained =
        parsed.operands.first().filter(|_| parsed.path == ["explain"] && !parsed.has("--api-version"));
    // After the resource may stand its group.
    let fields = explained.and_then(|it| it.split_once('.')).map(|(_, path)| path);
    templates.extend(
        fields
            .filter(|path| !kind.api_version.starts_with(path.split('.').next().unwrap_or(path)))
            .map(paths::braced),
    );
    let unknown = templates.iter().filter_map(|template| paths::unknown_field(template, shape));
    unknown
        .map(|(key, why)| (key, Code::UnknownField.because(format!("{} has {why}", kind.served_as.kind))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_resource_that_the_release_surely_serves_needs_no_server() {
        let needs = |verb: &str, operand: &str, minor| {
            let mut parsed = Parsed::default();
            (parsed.path, parsed.operands) = (vec![verb.to_owned()], vec![operand.to_owned()]);
            needs_server(&parsed, Release { minor, patch: None })
        };
        assert!(!needs("get", "po,deploy", 34) && !needs("get", "psp", 24) && !needs("logs", "web", 34));
        assert!(needs("get", "psp", 25) && needs("get", "pods,widgets", 34) && needs("explain", "pods", 34));
        assert!(needs("get", "deployments.v1beta1.apps", 34) && needs("get", "pods", 99));
    }
}
