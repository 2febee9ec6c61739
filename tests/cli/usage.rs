//! What needs no cluster: bad usage, bad files, and labs that earlier releases stored.

use std::{fs, path::Path, process::Stdio};

use crate::support::{Ran, Sandbox};

#[test]
fn without_a_lab_commands_say_how_to_start_one() {
    let sandbox = Sandbox::new();
    for command in
        [&["step", "1"][..], &["expect"], &["reset"], &["status"], &["log"], &["kubeconfig"], &["ssh", "a"]]
    {
        sandbox.run(command).exits(3).says("there is no lab yet").says("hint: start one with `labctl up`");
    }
}

#[test]
fn without_a_lab_teardown_has_nothing_to_do() {
    let sandbox = Sandbox::new();
    sandbox.run(&["teardown"]).success().prints("Nothing to do");
}

#[test]
fn bad_usage_and_bad_files_are_refused_before_anything_changes() {
    let sandbox = Sandbox::new();
    sandbox
        .write("typo.yaml", "version: 1\nname: t\nprovider: local\nnodes:\n  - {name: a, rolle: worker}\n");
    sandbox.write("newer.yaml", "version: 2\n");
    sandbox.write("empty.yaml", "# nothing\n");
    for (arguments, message) in [
        (&["up", "--topology", "locl"][..], "did you mean `local`?"),
        (&["up", "--topology", "typo.yaml"], "typo.yaml:5: unknown key `rolle` hint: did you mean `role`?"),
        (&["up", "--topology", "empty.yaml"], "empty.yaml:1: the file is empty"),
        (&["up", "--exercise", "newer.yaml"], "newer.yaml:1: format version 2 is newer"),
        (&["up", "--exercise", "dynamic"], "did you mean `dynamic-provisioning`?"),
        (&["up", "--set", "tutorial=x"], "did you mean `tutorial_url`?"),
        (&["up", "--kubernetes", "newish"], "not a Kubernetes release"),
        (&["up", "--until", "init"], "only an ssh topology has phases"),
        (&["up", "--adopt"], "needs a topology of ssh hosts"),
        (&["up", "--kubeconfig", "absent"], "cannot use"),
        (&["up", "--lab", "../other"], "is not a valid name"),
        (&["up", "--ssh-user=-oProxyCommand=id"], "this is not a user name"),
        (&["step", "3-1"], "a rising range"),
        (&["download", "--dry-run"], "this command has no dry run"),
    ] {
        sandbox.run(arguments).exits(2).says(message);
    }
    assert!(!sandbox.lab_dir("default").join("state.json").exists());
}

#[test]
fn a_dry_run_stores_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run(&["--dry-run", "up"]).success().prints("nothing was changed").prints("etcd");
    sandbox.run(&["run", "--dry-run"]).success().prints("step 10:");
    assert!(!sandbox.path("state").exists());
}

/// A sandbox whose default lab is a copy of one that format version 1 stored.
pub fn with_stored_lab() -> Sandbox {
    store_lab_in(Sandbox::new())
}

pub fn store_lab_in(sandbox: Sandbox) -> Sandbox {
    for file in ["state.json", "journal.jsonl"] {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/v1").join(file);
        sandbox.write(&format!("state/labs/default/{file}"), fs::read(stored).unwrap());
    }
    sandbox
}

#[test]
fn a_lab_stored_in_format_1_opens_whole() {
    let lab = with_stored_lab();
    lab.run(&["status"]).success().prints("torn down").prints("10; done: 1-10");
    lab.run(&["log", "3"]).success().prints("deprecated since v1.8");
}

#[test]
fn an_up_that_cannot_start_leaves_the_earlier_run_readable() {
    let lab = with_stored_lab();
    let report = lab.run(&["report"]).success().stdout;
    lab.run(&["up", "--kubernetes", "1.19"]).exits(2);
    assert_eq!(lab.run(&["report"]).success().stdout, report);
}

#[test]
fn a_lab_that_never_came_up_has_no_report() {
    let lab = with_stored_lab();
    lab.run(&["up", "--kubernetes", "1.19", "--lab", "new"]).exits(2);
    lab.run(&["report", "--lab", "new"]).exits(3).says("has no run to report");
}

#[test]
fn a_lab_from_a_newer_labctl_is_left_alone() {
    let sandbox = Sandbox::new();
    let state = sandbox.write("state/labs/default/state.json", r#"{"version": 2}"#);
    sandbox.run(&["up"]).exits(2).says("has format version 2").says("upgrade labctl");
    assert_eq!(fs::read_to_string(state).unwrap(), r#"{"version": 2}"#);
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let sandbox = Sandbox::new();
    for line in ["list", "status", "--help"] {
        let has_colour = |no_color: Option<&str>| {
            let mut terminal = sandbox.terminal(line);
            terminal.env_remove("NO_COLOR").envs(no_color.map(|value| ("NO_COLOR", value)));
            terminal.output().unwrap().stdout.contains(&0x1b)
        };
        assert_eq!([has_colour(None), has_colour(Some("1"))], [true, false], "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let lab = with_stored_lab();
    for arguments in [&["log"][..], &["log", "-o", "json"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ran::of(lab.command(arguments).stdout(Stdio::from(writer))).success().stderr, "");
    }
}

#[test]
fn validate_tells_exercises_from_topologies() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/exercise.yaml", "version: 1\nname: mine\ntitle: Mine\nsteps: [{title: Think}]\n");
    sandbox.write(
        "one.yaml",
        "version: 1\nname: one\nprovider: local\nnodes: [{name: a, role: control-plane}]\n",
    );
    sandbox.write("none.yaml", "version: 1\nname: none\nprovider: local\nnodes: []\n");
    sandbox
        .run(&["validate", "mine"])
        .success()
        .prints("The exercise mine is valid. Steps: 1, of which manual: 1.");
    sandbox.run(&["validate", "one.yaml"]).success().prints("The topology one is valid.");
    sandbox.run(&["validate", "none.yaml"]).exits(2).says("none.yaml:4: a topology has one control plane");
}
