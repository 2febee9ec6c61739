//! `labctl sidecar`.

use std::fs;

use crate::support::{Sandbox, markdown::exercise_of};

fn page(word: &str) -> String {
    format!(
        "{}**Expect** — {word}.\n",
        exercise_of(&[&format!("echo {word}"), "echo <pod's name>", &format!("echo {word}s")])
    )
}

#[test]
fn a_skeleton_is_valid_and_one_command_follows_every_change_to_the_page() {
    let sandbox = Sandbox::new();
    sandbox.write("lab.md", page("one"));
    sandbox.run(&["sidecar", "lab.md", "--dry-run"]).success();
    assert!(!sandbox.path("lab.labctl.yaml").exists());
    sandbox.run(&["sidecar", "lab.md"]).success().prints("Wrote lab.labctl.yaml.");
    sandbox.run(&["validate", "lab.md"]).success();
    sandbox.run(&["sidecar", "lab.md"]).success().prints("up to date");

    sandbox.write("lab.md", page("one").replace("— one", "— none"));
    sandbox
        .run(&["validate", "lab.md"])
        .exits(2)
        .says("the text of Expect has changed")
        .says("labctl sidecar");
    sandbox.write("lab.md", page("two"));
    sandbox.run(&["sidecar", "lab.md"]).success().prints("text of: step 1, step 3, Expect.");
    sandbox.run(&["validate", "lab.md"]).success();
}

#[test]
fn only_digests_change_however_the_file_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write("lab.md", page("one"));
    let saved = "\u{feff}version: 1 # mine\r\nsteps:\r\n- step: 1 # first\r\n  title: 'digest: 00'\r\n- {step: 2}\r\n\
                 - digest: 12345678 # old\r\n  step: 3\r\nexpect:\r\n  predictions: []\r\n";
    let file = sandbox.write("lab.labctl.yaml", saved);
    sandbox.run(&["sidecar", "lab.md"]).success().prints("text of: step 3.");
    sandbox.run(&["validate", "lab.md"]).success();
    let written = fs::read_to_string(&file).unwrap();
    assert_eq!(
        regex::Regex::new(r#""[0-9a-f]{8}""#).unwrap().replace_all(&written, "D"),
        "\u{feff}version: 1 # mine\r\nsteps:\r\n- digest: D\r\n  step: 1 # first\r\n  title: 'digest: 00'\r\n- {digest: D, step: 2}\r\n\
         - digest: D # old\r\n  step: 3\r\nexpect:\r\n  digest: D\r\n  predictions: []\r\n"
    );

    sandbox.write("lab.labctl.yaml", "version: 1\nsteps: [{step: 9}]\n");
    sandbox.run(&["sidecar", "lab.md"]).exits(2).says("lab.labctl.yaml:2: step 9 does not exist");
    assert_eq!(fs::read_to_string(file).unwrap(), "version: 1\nsteps: [{step: 9}]\n");
}
