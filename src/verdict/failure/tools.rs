//! Failures of programs other than kubectl.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    model::{Code, Reason, Scope, ShellPlace, bash, builtin, journal::Missing},
    verdict::{absent, case::Case, differences, inputs, pattern},
};

/// They work on the page's own text alone, so their failure is the page's.
const TEXT_TOOLS: [&str; 12] =
    ["bash", "cd", "envsubst", "exit", "kustomize", "mkdir", "mv", "openssl", "sed", "sh", "tar", "yq"];
const REQUESTERS: [&str; 8] = ["curl", "dig", "host", "nc", "nslookup", "ping", "telnet", "wget"];

static NO_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)(?:^|: )([\w.+-]+): command not found$|^(?:\S*/)?sh: \d+: ([\w.+-]+): not found$")
});
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?m)(?:['‘"](?<quoted>[^'’"\n]+)['’"][^:\n]*|(?<file>[^\s:]+)): (?:cannot open: )?[Nn]o such file|(?:Can't open "?|calling (?:stat|fopen)\()(?<opened>[^\s",)]+)|"#,
        r"(?<rights>Read-only file system|[Pp]ermission denied|Operation not permitted)|",
        r"(?<network>(?i:could not resolve|unable to resolve|failure in name resolution|no such host|dial tcp: lookup|network is unreachable|failed to connect to|couldn't connect to|proxyconnect))|",
        r#"no matches for kind "(?<kind>[^"]*)" in version "(?<version>[^"]*)"|Release not loaded: (?<release>[\w.-]+)|(?<unnamed>release: not found|has no deployed releases)|"#,
        r"(?<usage>unknown (?:shorthand )?flag|unknown command|(?:unrecognized|invalid|unknown) option|option \S+: is unknown|syntax error|compile error)|",
        r"(?<refusal> is invalid: |unknown field |error validating data)"
    ))
});

/// The first program that a shell says it cannot find.
pub fn not_found(said: &str) -> Option<&str> {
    let found = NO_PROGRAM.captures(said)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

/// A misspelt `kubectl` is a finding, not a missing program.
pub fn missing_program(said: &str) -> Option<Reason> {
    let program = not_found(said)?;
    Some(match is_slip_for_kubectl(program) {
        true => Code::BadUsage.because(""),
        false => Code::NeedsProgram
            .because(format!("`{program}` is not installed"))
            .needing(Missing::Program(program.to_owned())),
    })
}

/// Many other tools have a name that ends as its does.
fn is_slip_for_kubectl(program: &str) -> bool {
    let most = if program.ends_with("ctl") { 1 } else { 2 };
    program != "kubectx" && strsim::damerau_levenshtein(program, "kubectl") <= most
}

pub fn explain(case: &Case, said: &str) -> Reason {
    let calls = &case.syntax.calls;
    let found = COMPLAINT.captures(said);
    let part = |name| found.as_ref()?.name(name).map(|it| it.as_str());
    let mut requests =
        calls.iter().filter(|call| REQUESTERS.contains(&&*call.program) && part("usage").is_none());
    if let Some(reason) = requests.find_map(|call| of_request(case, call, said)) {
        return reason;
    }
    if let Some(path) = part("quoted").or(part("file")).or(part("opened")) {
        absent::file(case, path)
    } else if let Some(kind) = part("kind") {
        absent::kind(case, kind, part("version"))
    } else if part("release").or(part("unnamed")).is_some() {
        absent::assumed(
            case,
            Code::AssumesObject,
            &format!("the Helm release{}", part("release").map(|it| format!(" `{it}`")).unwrap_or_default()),
        )
    } else if part("rights").is_some() {
        lacks_rights(case)
    } else if part("network").is_some() {
        Code::NeedsNetwork.because("it could not reach an address outside the lab")
    } else if case.run.exit.is_none() && calls.iter().any(|it| sleeps_past(it, case.run.millis)) {
        Code::Timing.because("it sleeps for longer than its deadline")
    } else if calls.iter().any(is_for_macos) {
        Code::NeedsMachine.because("it is written for the tools of macOS")
    } else if part("usage").is_some() && is_other_yq(calls, said) {
        Code::OtherTool.because("two programs are called `yq`, and the one here passes its filter to jq")
    } else if part("usage").is_some() {
        Code::BadUsage.because("")
    } else if part("refusal").is_some() {
        Code::Refused.because("")
    } else {
        unexplained(case)
    }
}

pub fn lacks_rights(case: &Case) -> Reason {
    case.for_want_of_nodes(Code::NeedsMachine, "it needs rights on the machine, outside its scratch folder")
}

fn sleeps_past(call: &bash::Call, millis: u64) -> bool {
    let seconds = call.arguments.first().and_then(|it| it.trim_end_matches('s').parse::<u64>().ok());
    call.program == "sleep" && seconds.is_some_and(|it| it > millis / 1000)
}

/// Most pages mean the `yq` that has a language of its own.
fn is_other_yq(calls: &[bash::Call], said: &str) -> bool {
    let has = |program: &str| calls.iter().any(|call| call.program == program);
    has("yq") && !has("jq") && said.contains("jq: ")
}

fn is_for_macos(call: &bash::Call) -> bool {
    match call.program.as_str() {
        "base64" => call.has_letter('D') || call.arguments.iter().any(|it| it.starts_with("-b")),
        "date" => call.arguments.iter().any(|it| it.starts_with("-v")),
        "sed" => call.arguments.windows(2).any(|it| it == ["-i", ""]),
        _ => false,
    }
}

fn unexplained(case: &Case) -> Reason {
    let is_the_pages = |call: &&bash::Call| {
        call.only_reads()
            || call.program == "kubectl"
            || TEXT_TOOLS.contains(&&*call.program)
            || call.program.ends_with(".sh")
    };
    let other = case.syntax.calls.iter().find(|call| !is_the_pages(call));
    let of_other = other.map(|call| {
        Code::OtherTool.because(format!(
            "`{}` failed, and neither Kubernetes nor the page's text is shown to be at fault",
            call.program
        ))
    });
    // What kubectl passed on may have lacked something.
    let of_input = || {
        let of_kubeconfig = || differences::of_kubeconfig(case).filter(|_| case.syntax.tests_a_value());
        case.missed_write()
            .or_else(|| differences::of_picked_fields(case))
            .or_else(|| differences::of_state_filter(case))
            .or_else(of_kubeconfig)
    };
    let is_shortened =
        case.syntax.calls.iter().flat_map(|call| &call.arguments).any(|word| word.contains("..."));
    of_other
        .or_else(|| {
            is_shortened.then(|| Code::Placeholder.because("the page has shortened a value with `...`"))
        })
        .or_else(of_input)
        .or_else(|| inputs::of_the_machine(case))
        .unwrap_or_else(|| Code::CommandFailed.because(""))
}

fn of_request(case: &Case, call: &bash::Call, said: &str) -> Option<Reason> {
    if let Some(access) =
        crate::verdict::case::api_request(call).filter(|it| said.contains("404") && it.subresource.is_none())
    {
        let minor = case.lab.minor_release.unwrap_or(u32::MAX);
        let is_served = builtin::kinds().any(|it| {
            it.api_version == access.api_version && it.plural == access.resource && it.is_served_by(minor)
        });
        return Some(match access.name.as_deref().filter(|_| is_served) {
            Some(name) => absent::object(case, &access.resource, access.namespace.as_deref(), name),
            None => absent::kind(case, &access.resource, Some(&access.api_version)),
        });
    }
    if bash::downloads_from(&case.run.command).is_some() {
        let was_answered = said.contains("returned error") || said.contains("ERROR 4");
        return (!was_answered)
            .then(|| Code::NeedsNetwork.because("it could not reach an address outside the lab"));
    }
    let abilities = case.lab.abilities;
    if abilities.shell == ShellPlace::ThisComputer || !abilities.kubelet {
        return Some(
            case.for_want_of_nodes(Code::NeedsKubelet, "what it asks for is served by a pod or a node"),
        );
    }
    Some(
        case.history
            .missed(|scope, _| *scope == Scope::Machine)
            .unwrap_or_else(|| Code::CommandFailed.because("")),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_of_jq_is_of_the_other_yq_unless_the_page_calls_jq() {
        let is_other = |command| is_other_yq(&bash::Syntax::of(command).calls, "jq: 1 compile error");
        assert!(is_other("cat a | yq .a.[]"));
        assert!(!is_other("yq -o json . a | jq .a.") && !is_other("jq .a. a"));
    }

    #[test]
    fn only_a_sleep_that_is_longer_than_the_run_explains_its_end() {
        let is_past = |command| sleeps_past(&bash::Syntax::of(command).calls[0], 35_004);
        assert!(is_past("sleep 60") && is_past("sleep 36s"));
        assert!(!is_past("sleep 5") && !is_past("seq 60"));
    }

    #[test]
    fn another_tools_name_is_no_slip() {
        assert!(["kubctl", "kubeclt", "kubetcl", "kbectl", "kubec"].into_iter().all(is_slip_for_kubectl));
        assert!(
            !["kueuectl", "kumactl", "kudoctl", "kubectx", "kubeadm"].into_iter().any(is_slip_for_kubectl)
        );
    }
}
