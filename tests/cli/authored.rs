//! Exercises of a user's own: awkward values, Secrets, failures and a second command.

use std::{
    fs,
    io::{BufRead, BufReader},
    os::unix::fs::PermissionsExt,
    path::Path,
    process::Stdio,
};

use crate::support::Sandbox;

const EXERCISE: &str = r#"
version: 1
name: awkward
title: Awkward
variables: {text: plain}
steps:
  - title: A value
    actions: [{apply: map.yaml, as: map, show: [.data]}]
    predictions:
      - {id: same, says: It is kept., checks: [{answer: map, path: .data.text, equals: "${{ text }}"}]}
  - title: A Secret
    actions:
      - {apply: secret.yaml, show: [.]}
      - {patch: secret/key, with: {stringData: {second: patched-passphrase}}}
      - {get: secret/key, show: [.data]}
      - {get: secrets, show: [.]}
      - {wait: secret/key, until: {path: .data.second, present: true}, show: [.]}
    predictions:
      - {id: peek, says: What is in it?, checks: [{object: secret/key, path: .data}]}
  - title: A broken manifest
    actions: [{create: twice.yaml, as: twice, may-fail: true}]
    predictions:
      - {id: strict, says: It is refused., checks: [{answer: twice, part: status, equals: 400}]}
  - title: A failed requirement
    actions: [{create: twice.yaml}]
  - title: Somebody else's
    actions: [{delete: serviceaccount/default}]
  - title: A long wait
    actions: [{wait: configmap/never, until: {path: .data, present: true}, timeout: 600}]
  - title: A short wait
    actions: [{wait: configmap/never, until: {path: .data, present: true}, timeout: 1}]
"#;

fn all_text_under(dir: &Path) -> String {
    let read = |path: &Path| {
        if path.is_dir() {
            all_text_under(path)
        } else {
            String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned()
        }
    };
    fs::read_dir(dir).unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

fn awkward_lab() -> Sandbox {
    let lab = Sandbox::new();
    let as_windows_saves = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    lab.write("my lab/exercise.yaml", as_windows_saves(EXERCISE));
    lab.write(
        "my lab/map.yaml",
        as_windows_saves(
            "---\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\ndata:\n  text: ${{ text }}\n",
        ),
    );
    lab.write(
        "my lab/secret.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {first: opening-passphrase}\n",
    );
    lab.write(
        "my lab/twice.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: twice}\ndata: {}\ndata: {}\n",
    );
    lab.run(&["up", "--exercise", "my lab"]).success();
    lab
}

#[test]
fn values_stay_text_secrets_stay_secret_and_failures_have_their_exit_codes() {
    let lab = awkward_lab();
    a_value_stays_text(&lab);
    let shown = all_that_is_shown_of_a_secret(&lab);
    failures_have_their_exit_codes(&lab);
    a_waiting_step_holds_the_lab_until_ctrl_c(&lab);
    no_secret_was_shown_or_outlives_teardown(&lab, shown);
}

fn a_value_stays_text(lab: &Sandbox) {
    let set = "text=-x \"y\": '$(id)'\n# \x1b[31m";
    lab.run(&["step", "1", "--strict", "--set", set]).success().prints("held: same").omits("\x1b");
}

fn all_that_is_shown_of_a_secret(lab: &Sandbox) -> String {
    let mut seen = String::new();
    for arguments in [
        &["step", "2", "--dry-run"][..],
        &["step", "2"],
        &["step", "2", "-o", "json"],
        &["log", "2"],
        &["expect"],
    ] {
        seen += &lab.run(arguments).success().to_string();
    }
    seen
}

fn failures_have_their_exit_codes(lab: &Sandbox) {
    lab.run(&["step", "3", "--strict"]).success().prints("400 Bad Request");
    lab.run(&["step", "4"]).exits(1).says("step 4: the server refused configmap/twice").says("labctl log 4");
    lab.run(&["step", "5", "--only"])
        .exits(1)
        .says("serviceaccount/default exists, and this lab did not make it");
    lab.run(&["step", "7", "--only"])
        .exits(1)
        .says("still waiting for .data of configmap/never to be set after 1 s");
}

fn a_waiting_step_holds_the_lab_until_ctrl_c(lab: &Sandbox) {
    let mut holder =
        lab.command(&["step", "6", "--only"]).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(holder.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(progress.any(|line| line.contains("waiting: up to 600 s for .data of configmap/never")));
    lab.run(&["reset"]).exits(3).says(&format!("in use by `labctl step` (pid {},", holder.id()));
    lab.run(&["status"]).success().prints("7; done: 1-3");
    lab.program("kill").args(["-INT", &holder.id().to_string()]).status().unwrap();
    assert_eq!(holder.wait().unwrap().code(), Some(130));
}

fn no_secret_was_shown_or_outlives_teardown(lab: &Sandbox, mut seen: String) {
    let kubeconfig = lab.kubeconfig();
    assert_eq!(fs::metadata(&kubeconfig).unwrap().permissions().mode() & 0o777, 0o600);
    lab.run(&["teardown"]).success();
    seen += &all_text_under(&lab.path("state"));
    assert!(seen.contains("[redacted]"));
    for secret in [
        "-passphrase",
        "b3BlbmluZy1wYXNzcGhyYXNl",
        "cGF0Y2hlZC1wYXNzcGhyYXNl",
        "PRIVATE KEY",
        "client-key-data",
    ] {
        assert!(!seen.contains(secret), "{secret} was shown or stored");
    }
}
