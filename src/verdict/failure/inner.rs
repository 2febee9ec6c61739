//! Programs other than kubectl that fail inside a command, as in `export A=$(cat b)`, where no exit code shows it.

use super::{Failed, tools};
use crate::{model::Reason, verdict::case::Case};

pub fn failure(case: &Case) -> Option<Failed> {
    let stderr = &case.run.stderr;
    let is_called = |program: &&str| is_unhandled(case, program);
    let missing = stderr.lines().filter_map(tools::not_found).find(is_called);
    let lacks_result = !stderr.trim().is_empty() && !case.syntax.calls_kubectl();
    let how = match (missing, case.observed.empty_variables.first()) {
        (Some(program), _) => format!("`{program}` was not found inside it"),
        _ if complaint_of_file(case).is_some() => "a file was not found inside it".to_owned(),
        (_, Some(name)) if lacks_result && case.syntax.calls.iter().all(|it| !it.is_handled) => {
            format!("`${name}` stayed empty")
        }
        _ => return None,
    };
    Some(Failed { how, is_kubectls: false, is_hidden: false })
}

/// Why a kubectl was given less than the page means it to get.
pub fn missing_file(case: &Case) -> Option<Reason> {
    complaint_of_file(case).map(|line| tools::explain(case, line))
}

/// A pod's program complains in the same words, so the line must be from one that the command calls itself.
fn complaint_of_file<'a>(case: &Case<'a>) -> Option<&'a str> {
    case.run.stderr.lines().find(|line| {
        let Some(parts) = line.strip_suffix(": No such file or directory") else { return false };
        let (program, file) = (parts.split(':').next().unwrap_or(parts), parts.rsplit(": ").next());
        let is_read_by_bash = program == "bash"
            && !case.syntax.needs_running_pods()
            && case.syntax.calls.iter().all(|it| !it.is_handled)
            && file.is_some_and(|file| case.run.command.contains(file));
        is_read_by_bash || is_unhandled(case, program)
    })
}

fn is_unhandled(case: &Case, program: &str) -> bool {
    case.syntax.calls.iter().any(|it| it.program == program && !it.is_handled)
}
