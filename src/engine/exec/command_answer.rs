//! From how a command ended to what predictions may read of it. Pure.

use serde_json::json;

use super::answer::Answer;
use crate::{
    model::{
        bash::Syntax,
        exercise::Part,
        journal::{CommandRun, Line},
    },
    verdict::lost_connection,
};

/// Bash's codes for a program that it cannot find or start.
const NOT_RUN: [i32; 2] = [126, 127];

/// `statuses` are those of its last pipeline. `is_meant_to_stop` is true of a watch, and of the author's own deadline.
pub fn answer(run: &CommandRun, syntax: &Syntax, statuses: &[i32], is_meant_to_stop: bool) -> Answer {
    let ending = match run.exit {
        Some(code) => format!("exit code {code}"),
        None if run.truncated => "stopped".to_owned(),
        None => format!("stopped at its deadline, after {} s", run.millis / 1000),
    };
    let fault = run.exit.and_then(|exit| syntax.failure(exit, statuses));
    let upstream = fault.and_then(|fault| {
        // A loop or a group has no program's name.
        let what = fault
            .upstream
            .map(|it| if it.is_empty() { "a command".to_owned() } else { format!("`{it}`") })?;
        Some(format!("{what} failed before the pipe, with exit code {}", fault.status))
    });
    let has_hung = run.exit.is_none() && !is_meant_to_stop && !run.truncated;
    let failure = upstream.clone().or((fault.is_some() || has_hung).then(|| ending.clone()));
    let lines = [
        (!run.stdout.is_empty()).then(|| Line::Output(run.stdout.clone())),
        (!run.stderr.is_empty()).then(|| Line::Stderr(run.stderr.clone())),
        run.truncated
            .then(|| Line::Remark("the output passed its limit, and the rest was dropped".to_owned())),
        (run.exit != Some(0)).then(|| Line::Status(ending.clone())),
        upstream.clone().map(Line::Remark),
    ];
    // A failure inside `$(…)` or before `;` leaves no status.
    let complaint = run.stderr.lines().find(|line| {
        line.starts_with("Error from server")
            || line.starts_with("error: ")
            || line.ends_with(": command not found")
    });
    let streams = [(Part::Stdout, json!(run.stdout.trim())), (Part::Stderr, json!(run.stderr.trim()))];
    let mut answer = Answer {
        lines: lines.into_iter().flatten().collect(),
        parts: streams.into_iter().chain(run.exit.map(|code| (Part::ExitCode, json!(code)))).collect(),
        unmeasured: run.exit.is_none().then(|| format!("the command was {ending}")),
        doubt: failure.as_deref().or(complaint).map(|why| format!("the command failed: {why}")),
        cut: match run.exit {
            None => Some(format!("the command was {ending}")),
            Some(_) => run.truncated.then(|| "the output passed its limit".to_owned()),
        },
        failure,
        ..Answer::default()
    };
    if lost_connection(&run.stderr) || lost_connection(&run.stdout) {
        return answer.voided("kubectl got no answer from the server");
    }
    if has_hung {
        answer.parts.clear();
    } else if fault.is_some_and(|fault| NOT_RUN.contains(&fault.status)) {
        answer = answer.voided("bash could not run the program");
    } else if let Some(why) = upstream {
        // What the rest of the pipeline made of nothing, such as the 0 of `wc -l`, is no measurement.
        answer.parts.retain(|part, value| *part == Part::Stderr || (*part == Part::ExitCode && *value != 0));
        answer.unmeasured = Some(why);
    }
    if !answer.parts.is_empty() {
        match outcome(run, syntax, statuses) {
            Some(outcome) => drop(answer.parts.insert(Part::Outcome, json!(outcome))),
            None => drop(
                answer
                    .unmeasured
                    .get_or_insert_with(|| "no answer of the server's to a kubectl shows".to_owned()),
            ),
        }
    }
    answer
}

/// What the server made of the one kubectl in a pipeline. A failure in kubectl itself is no refusal.
fn outcome(run: &CommandRun, syntax: &Syntax, statuses: &[i32]) -> Option<&'static str> {
    let kubectls = syntax.calls.iter().filter(|call| call.program == "kubectl").count();
    let position = syntax.last_pipeline.iter().position(|program| program == "kubectl")?;
    let in_pipeline = syntax.last_pipeline.iter().zip(statuses).filter(|(program, _)| *program == "kubectl");
    let failed = in_pipeline.clone().filter(|(_, status)| **status != 0).count();
    let is_known = run.exit.is_some() && statuses.len() > position && in_pipeline.count() == kubectls;
    match failed {
        _ if !is_known || syntax.is_in_background => None,
        0 => Some("accepted"),
        _ => [&run.stderr, &run.stdout].iter().any(|text| is_refusal(text)).then_some("refused"),
    }
}

fn is_refusal(output: &str) -> bool {
    let is_ailing = |line: &str| {
        ["(InternalError)", "(ServiceUnavailable)", "(Timeout)", "(TooManyRequests)"]
            .iter()
            .any(|it| line.contains(it))
    };
    let mut lines = output.lines().filter(|line| !is_ailing(line));
    lines.any(|line| {
        line.starts_with("Error from server")
            || [" is invalid", " is forbidden", "no matches for kind"].iter().any(|it| line.contains(it))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::Reading;

    fn stdout(command: &str, stdout: &str, stderr: &str, statuses: &[i32]) -> Reading {
        let run = CommandRun {
            stdout: stdout.to_owned(),
            stderr: stderr.to_owned(),
            exit: statuses.last().copied(),
            ..CommandRun::default()
        };
        answer(&run, &Syntax::of(command), statuses, true).reading(Part::Stdout)
    }

    #[test]
    fn output_is_whole_only_when_nothing_went_wrong() {
        assert!(matches!(stdout("a | grep b", "", "", &[0, 1]), Reading::Whole(_)));
        assert!(matches!(stdout("kubectl auth can-i x y", "no", "", &[1]), Reading::Doubtful(..)));
        assert!(matches!(
            stdout("echo $(a)", "", "Error from server (NotFound): x", &[0]),
            Reading::Doubtful(..)
        ));
        assert!(matches!(stdout("kubectl get pod -w", "a", "", &[]), Reading::Cut(..)));
        assert!(matches!(stdout("a | wc -l", "0", "", &[1, 0]), Reading::Unmeasured(_)));
        assert!(matches!(stdout("kubectll", "", "", &[127]), Reading::Unmeasured(_)));
        assert!(matches!(
            stdout("a 2>&1", "Unable to connect to the server: EOF", "", &[1]),
            Reading::Unmeasured(_)
        ));
    }

    #[test]
    fn a_kubectl_behind_a_pipe_is_refused_only_in_the_servers_words() {
        let of = |command: &str, stdout: &str, statuses: &[i32]| {
            let run = CommandRun {
                stdout: stdout.to_owned(),
                exit: statuses.last().copied(),
                ..CommandRun::default()
            };
            answer(&run, &Syntax::of(command), statuses, false).parts.remove(&Part::Outcome)
        };
        let piped = "kubectl apply -f x 2>&1 | tail -1";
        assert_eq!(of(piped, "The Pod \"a\" is invalid: spec", &[1, 0]), Some(json!("refused")));
        assert_eq!(of(piped, "pod/a created", &[0, 0]), Some(json!("accepted")));
        assert_eq!(of(piped, "error: the path \"x\" does not exist", &[1, 0]), None);
        assert_eq!(of(piped, "Error from server (InternalError): etcd", &[1, 0]), None);
        assert_eq!(of("kubectl apply -f x || kubectl get pod", "Error from server", &[0]), None);
        assert_eq!(of("echo Error from server; false", "Error from server", &[1]), None);
    }
}
