//! All that the main commands print. `stored.rs` has the views of a journal.

use crate::{
    markdown::with_example_in, support::Sandbox, transcript::assert_transcript, usage::store_lab_in,
};

/// With a full cache, so that no output speaks of downloads.
fn sandbox_with_programs() -> Sandbox {
    let sandbox = Sandbox::of_fixed_length();
    sandbox.run(&["download"]).success();
    sandbox
}

#[test]
fn list() {
    assert_transcript("list", &Sandbox::of_fixed_length(), &["list", "list -o json"]);
}

#[test]
fn show() {
    let lines = ["show", "show 3", "show 3 -o json", "show 6", "show 8", "show 9", "explain 3"];
    assert_transcript("show", &Sandbox::of_fixed_length(), &lines);
}

#[test]
fn show_markdown() {
    let lines = ["show --exercise lab.md", "show 1 --exercise lab.md", "show 3 --exercise lab.md"];
    assert_transcript("show-markdown", &with_example_in(Sandbox::of_fixed_length()), &lines);
}

#[test]
fn validate() {
    let sandbox = with_example_in(Sandbox::of_fixed_length());
    sandbox.write("alone.md", include_str!("../../docs/example/first-claim.md"));
    sandbox.write("local.yaml", include_str!("../../topology/local.yaml"));
    sandbox.write("mine/exercise.yaml", "version: 1\nname: mine\ntitle: Mine\nsteps: [{title: Think}]\n");
    sandbox.write("typo/exercise.yaml", "version: 1\nname: typo\ntitle: Typo\nsteps: [{titel: Think}]\n");
    let lines =
        ["validate lab.md", "validate alone.md", "validate local.yaml", "validate mine", "validate typo"];
    assert_transcript("validate", &sandbox, &lines);
}

#[test]
fn dry_runs_with_no_lab() {
    let lines = ["up --dry-run", "run --dry-run", "run --dry-run --exercise lab.md"];
    assert_transcript("dry-runs", &with_example_in(sandbox_with_programs()), &lines);
}

#[test]
fn reports_of_a_whole_run() {
    let sandbox = store_lab_in(Sandbox::of_fixed_length());
    assert_transcript("report-markdown", &sandbox, &["report"]);
    assert_transcript("report-junit", &sandbox, &["report --format junit"]);
    assert_transcript("report-json", &sandbox, &["report --format json"]);
}

#[test]
fn claims_of_a_dump() {
    let sandbox = Sandbox::of_fixed_length();
    sandbox.write("dump.yaml", include_str!("snapshots/dump.yaml"));
    let lines = [
        "claims -f dump.yaml",
        "claims -f dump.yaml -o json",
        "claims claim-both -f dump.yaml",
        "claims claim-alpha -f dump.yaml",
        "claims local-claim -f dump.yaml",
    ];
    assert_transcript("claims", &sandbox, &lines);
}

#[test]
fn a_local_lab_from_up_to_teardown() {
    let lab = sandbox_with_programs();
    assert_transcript("lab-up", &lab, &["up", "status", "status -o json"]);
    assert_transcript("lab-step-dry-run", &lab, &["step 1-10 --dry-run"]);
    assert_transcript("lab-first-steps", &lab, &["step 2", "step 3 -o json", "check 3"]);
    assert_transcript("lab-other-steps", &lab, &["step 4-10 --offline"]);
    assert_transcript("lab-expect", &lab, &["expect", "expect --strict -o json"]);
    assert_transcript("lab-reset", &lab, &["reset --dry-run", "reset", "status"]);
    assert_transcript("lab-teardown", &lab, &["teardown --dry-run", "teardown", "status", "teardown"]);
}

#[test]
fn a_run_of_a_markdown_exercise() {
    let lines = ["run --exercise lab.md --trust", "report --lab run"];
    assert_transcript("run-markdown", &with_example_in(sandbox_with_programs()), &lines);
}
