//! `matrix` and `report`.

use std::fs;

use serde_json::{Value, json};

use crate::{
    support::{Sandbox, expected},
    usage::with_stored_lab,
};

#[test]
fn matrix_rediscovers_three_changes_and_survives_a_release_that_cannot_start() {
    let sandbox = Sandbox::new();
    sandbox.run(&["download", "--kubernetes", "1.21,1.22,1.25,1.29,1.34"]).success();
    sandbox
        .run(&[
            "matrix",
            "--kubernetes",
            "1.21,1.22,1.25,1.27,1.29,1.34",
            "--offline",
            "--report",
            "matrix.json",
        ])
        .exits(3)
        .says("error: Kubernetes 1.27: ")
        .prints("PREDICTION 1.21.2 1.22.4 1.25.3 1.27 1.29.4 1.34.3")
        .prints("v1beta1-refused differs held* held failed held held")
        .prints("beta-annotation-warning open open open failed open* open")
        .prints("alpha-stays-classless held held held failed differs* differs")
        .prints("beta-annotation-fills-field differs differs differs failed differs differs")
        .prints("v1beta1-refused 1.21.2 outcome: accepted 1.22.4 outcome: refused");

    let matrix: Value = serde_json::from_slice(&fs::read(sandbox.path("matrix.json")).unwrap()).unwrap();
    let runs = matrix["runs"].as_array().unwrap();
    assert_eq!((&matrix["version"], runs.len()), (&json!(1), 6));
    assert_eq!(
        expected::claims(&runs[2])[2],
        json!(["claim-alpha", "Pending", null, null, "none", false, "no-class"])
    );
    assert_eq!(expected::prediction(&runs[2], "beta-annotation-warning")["observed"], json!([]));
    assert_eq!((&runs[3]["complete"], &runs[3]["server"]), (&json!(false), &Value::Null));
    runs[4..].iter().for_each(expected::assert_settled_on_local);
    sandbox.run(&["status", "--lab", "matrix-1.21"]).success().prints("torn down");
}

#[test]
fn a_json_report_needs_only_the_journal() {
    let lab = with_stored_lab();
    expected::assert_settled_on_local(&lab.run(&["report", "--format", "json"]).success().json());
}

#[test]
fn a_markdown_report_has_the_findings_the_table_and_the_commands() {
    let lab = with_stored_lab();
    lab.run(&["report"])
        .success()
        .prints("# dynamic-provisioning on v1.34.3")
        .prints(
            "| alpha-stays-classless | Expect | claim-alpha has no class. | effective class: local-storage |",
        )
        .prints("| local-claim | Bound | local-storage | user field |")
        .prints("$ kubectl apply --server-side -f manifests/fast-v1beta1.yaml 404 Not Found");
}

#[test]
fn a_junit_report_counts_steps_and_predictions() {
    let lab = with_stored_lab();
    lab.run(&["report", "--format", "junit"])
        .success()
        .prints(r#"<testsuite name="dynamic-provisioning on v1.34.3" tests="27" failures="4" errors="0" skipped="3">"#);
}

#[test]
fn a_report_with_nowhere_to_go_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "--offline", "--report", "nowhere/out.xml"]).exits(2).says("cannot write a report");
}

#[test]
fn a_run_that_cannot_start_still_writes_its_report() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "--offline", "--kubernetes", "1.19", "--report", "out.xml"]).exits(2);
    assert!(fs::read_to_string(sandbox.path("out.xml")).unwrap().contains(r#"errors="1""#));
}
