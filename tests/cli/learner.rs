//! Doing the exercise by hand, guessing, and asking for explanations.

use std::path::Path;

use crate::{
    borrowed::claim,
    support::{Ran, Sandbox, expected},
};

#[test]
fn exercises_and_their_steps_are_listed_with_no_lab() {
    let sandbox = Sandbox::new();
    sandbox.run(&["list"]).success().prints("dynamic-provisioning 10");
    sandbox.run(&["show"]).success().prints("3 no Pick the class with the beta annotation");
}

#[test]
fn a_task_is_shown_without_its_answer() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["show", "3"])
        .success()
        .prints("kubectl apply --server-side -f - <<'EOF' apiVersion: v1")
        .omits("comes back")
        .omits("Only stored.");
    sandbox.run(&["show", "0"]).exits(2).says("has no step 0");
}

#[test]
fn explanations_need_no_lab() {
    let sandbox = Sandbox::new();
    sandbox.run(&["explain", "3"]).success().prints("Only stored.");
    sandbox.run(&["explain", "read-on"]).success().prints("claimRef");
}

#[test]
fn a_learner_who_pastes_each_step_reaches_the_same_table() {
    let lab = Sandbox::with_local_lab(&[]);
    lab.run(&["check", "2"]).exits(1).says("storageclass/fast does not exist");
    assert_eq!(lab.names_of("storageclass"), "");

    let programs = lab.run(&["download", "-o", "json"]).success().json();
    let kubectl_dir = Path::new(programs["releases"][0]["path"].as_str().unwrap()).to_owned();
    for step in (1..=10).map(|number| number.to_string()) {
        let task = lab.run(&["show", &step, "-o", "json"]).success().json();
        let commands = task["commands"].as_array().unwrap().iter().map(|command| command.as_str().unwrap());
        // The rest needs the internet, or is under a comment: it needs a node, or watches until it is stopped.
        for command in commands.filter(|it| it.starts_with("kubectl")) {
            let mut bash = lab.program("/bin/bash");
            let pasted = Ran::of(
                bash.args(["-c", command]).env("PATH", &kubectl_dir).env("KUBECONFIG", lab.kubeconfig()),
            );
            if command.contains("v1beta1") {
                pasted.exits(1).says("no matches for kind");
            } else {
                pasted.success();
            }
        }
        lab.run(&["check", &step, "--offline"]).success().omits("from the step's manifest");
        let requests = lab.run(&["log", &step]).success().omits("> POST").omits("> PATCH");
        requests.omits("> DELETE");
    }
    let table = lab.run(&["expect", "-o", "json"]).success().json();
    assert_eq!(expected::claims(&table), expected::settled_claims());
    let mut verdicts = expected::local_verdicts();
    // labctl saw neither the refusal nor the warning.
    verdicts["v1beta1-refused"] = "not measured".into();
    verdicts["beta-annotation-warning"] = "not measured".into();
    assert_eq!(expected::verdicts(&table), verdicts);
    lab.run(&["reset"]).success().prints("Objects deleted: 9.");

    lab.kubectl_file(&["create"], &claim("claim-beta", ""));
    lab.run(&["check", "3"]).exits(1).says("storage-class: found (absent), wanted fast");
    lab.run(&["show", "8"]).success().prints("# Skip this: it needs a real node").prints("# sudo mkdir");
}

#[test]
fn a_guess_is_taken_on_a_terminal_before_the_answer_and_reaches_the_report() {
    let lab = Sandbox::with_local_lab(&[]);
    lab.run(&["step", "1", "--ask"]).exits(2).says("no guess was given").omits("404");

    let (before, after, code) = lab.answer("step 3 --ask", "Your answer: ", "it is *fast*\r");
    assert!(
        before.contains("name: claim-beta")
            && before.contains("Question: Was the")
            && !before.contains("comes back")
            && !before.contains("\x1b[1m"),
        "{before}"
    );
    assert_eq!(code, Some(0), "{after}");
    let together = "Your guess: it is *fast*\r\nopen: beta-annotation-warning";
    assert!(
        after.contains(together) && after.contains("text:   The field comes back as `fast`.\r\n  server: "),
        "{after}"
    );

    lab.run(&["note", "So it is only <stored>."]).success().prints("Noted at step 3.");
    lab.run(&["teardown"]).success();
    lab.run(&["report"])
        .success()
        .prints(r"**Guess:** it is \*fast\*")
        .prints(r"**Note:** So it is only \<stored\>.")
        .prints("| claim-beta | Pending | fast | annotation |");
}
