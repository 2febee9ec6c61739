//! A lab that the last release left running goes on under this binary.

use std::path::Path;

use crate::{
    local::servers,
    shell::{is_alive, pid_in, step},
    support::{
        Ran, Sandbox, expected,
        markdown::{answers, exercise_of},
        released_labctl,
    },
};

const STEPS: [&str; 4] = [
    "name='a b'\ngreet() {\n  echo \"hello $1\"\n}\nalias k=kubectl\nmkdir sub && cd sub\n\
     kubectl create configmap before\n\
     (until [ -e go ]; do sleep 0.05; done; echo late; touch went) &\nsleep 999 &\necho $!\necho $$",
    "greet \"$name\"\nbasename \"$PWD\"\nk create configmap after\necho $$\n\
     touch go; until [ -e went ]; do sleep 0.05; done",
    "echo before; sleep 999\necho $name",
    "echo ${name:-fresh}",
];

fn run_with(binary: &Path, lab: &Sandbox, arguments: &[&str]) -> Ran {
    Ran::of(lab.program(binary).args(arguments)).success()
}

/// Has the release run step 1. Returns the pids of its job and of its shell.
fn start_markdown_lab(released: &Path, lab: &Sandbox) -> [String; 2] {
    lab.write("lab.md", exercise_of(&STEPS));
    run_with(released, lab, &["up", "--exercise", "lab.md", "--trust"]);
    let first = answers(&run_with(released, lab, &["step", "1", "-o", "json"]).json());
    first.last_chunk::<2>().unwrap().each_ref().map(|answer| pid_in(answer).to_owned())
}

#[test]
fn the_releases_shell_goes_on_until_reset() {
    let Some(released) = released_labctl() else { return };
    let lab = Sandbox::new();
    let [job, shell] = start_markdown_lab(&released, &lab);
    let before = servers(&lab);
    lab.run(&["up"]).success().prints("4; done: 1");
    assert_eq!(servers(&lab), before);

    // No `--trust`: the consent that the release took still counts.
    let same_shell = format!("output: {shell}");
    assert_eq!(
        step(&lab, "2", &[]),
        [
            "output: hello a b",
            "output: sub",
            "output: configmap/after created",
            &same_shell,
            "",
            "output: late"
        ]
    );
    let stopped = step(&lab, "3", &["--deadline", "5"]);
    assert!(stopped[0].starts_with("output: before; status: stopped at its deadline"), "{stopped:?}");
    assert_eq!(stopped[1], "output: a b");
    assert!(is_alive(&job));
    lab.run(&["report"]).success().prints("configmap/before created").prints("configmap/after created");

    lab.run(&["reset"]).success().prints("Objects deleted: 2.");
    assert!(!is_alive(&job) && !is_alive(&shell));
    assert_eq!(lab.names_of("configmap").replace("configmap/kube-root-ca.crt\n", ""), "");
    assert_eq!(step(&lab, "4", &["--only"]), ["output: fresh"]);
    lab.run(&["teardown"]).success();
    assert_eq!(servers(&lab), []);
}

#[test]
fn teardown_ends_the_releases_shell_and_servers() {
    let Some(released) = released_labctl() else { return };
    let lab = Sandbox::new();
    let pids = start_markdown_lab(&released, &lab);
    assert!(pids.iter().all(|pid| is_alive(pid)));
    lab.run(&["teardown"]).success();
    assert!(!pids.iter().any(|pid| is_alive(pid)));
    assert_eq!(servers(&lab), []);
    assert!(!lab.lab_dir("default").join("private").exists());
}

#[test]
fn a_run_that_the_release_began_ends_with_the_same_table() {
    let Some(released) = released_labctl() else { return };
    let lab = Sandbox::new();
    run_with(&released, &lab, &["up"]);
    run_with(&released, &lab, &["step", "1-5"]);
    lab.run(&["step", "10", "--offline"]).success().prints("Step 6 of 10").omits("Step 5 of 10");
    // A repeated step finds the release's objects, and must know them for the lab's own.
    lab.run(&["step", "3-5"]).success();
    expected::assert_settled_on_local(&lab.run(&["expect", "-o", "json"]).success().json());
    lab.run(&["reset"]).success().prints("Objects deleted: 9.");
    assert_eq!(lab.names_of("sc,pv,pvc,pod"), "");
}
