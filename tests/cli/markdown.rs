//! Markdown exercises: consent, the file beside them, and what is cleaned up.

use std::fs;

use serde_json::json;

use crate::{
    borrowed::claim,
    support::{Sandbox, expected, markdown::exercise_of},
};

const MARKDOWN: &str = include_str!("../../docs/example/first-claim.md");
const SIDECAR: &str = include_str!("../../docs/example/first-claim.labctl.yaml");

fn with_example() -> Sandbox {
    with_example_in(Sandbox::new())
}

pub fn with_example_in(lab: Sandbox) -> Sandbox {
    lab.write("lab.md", MARKDOWN);
    lab.write("lab.labctl.yaml", SIDECAR);
    lab.write("missing-class.yaml", include_str!("../../docs/example/missing-class.yaml"));
    lab
}

#[test]
fn a_task_leaves_out_the_prose_after_its_commands() {
    let lab = with_example();
    lab.run(&["show", "1", "--exercise", "lab.md"]).success().prints("name: data").omits("refuses");
}

#[test]
fn validate_asks_for_the_markdown_file_itself() {
    let lab = with_example();
    lab.run(&["validate", "lab.labctl.yaml"]).exits(2).says("name `lab.md`");
    lab.run(&["validate", "."]).exits(2).says("for a Markdown exercise, name its file");
}

#[test]
fn the_file_beside_it_adds_predictions_placeholders_and_actions() {
    let lab = with_example();
    let run = lab.run(&["run", "--exercise", "lab.md", "--trust", "-o", "json"]).success().json();
    assert_eq!(
        expected::verdicts(&run),
        json!({"missing-class-refused": "differs", "class-exists": "held", "still-pending": "held"})
    );
    assert_eq!(
        (&run["claims"][0]["name"], &run["claims"][0]["origin"]),
        (&json!("data"), &json!("user field"))
    );
    lab.run(&["report", "--lab", "run"])
        .success()
        .prints("-o name node/local-w1")
        .prints("The server refuses the claim.")
        .prints("{.status.phase}' Pending");
}

#[test]
fn actions_from_the_file_beside_it_run_before_the_steps_own_commands() {
    let lab = with_example();
    lab.write("lab.md", exercise_of(&["kubectl get storageclass -o name"]));
    let sidecar = "version: 1\nsteps:\n  - step: 1\n    actions: [{apply: missing-class.yaml}]\n";
    lab.write("lab.labctl.yaml", sidecar);
    let asked = lab.run(&["validate", "lab.md"]).exits(2).stderr;
    let digest = &asked.split("digest: ").nth(1).unwrap()[..10];
    lab.write("lab.labctl.yaml", format!("{sidecar}    digest: {digest}\n"));
    lab.run(&["run", "--exercise", "lab.md", "--trust"])
        .success()
        .prints("storageclass.storage.k8s.io/missing");
}

#[test]
fn validate_warns_of_a_placeholder() {
    let lab = Sandbox::new();
    lab.write("lab.md", MARKDOWN);
    lab.run(&["validate", "lab.md"]).success().prints("Steps: 3, of which manual: 1").says("lab.md:26");
}

#[test]
fn alone_it_stops_at_a_placeholder_and_leaves_prose_to_the_learner() {
    let lab = Sandbox::new();
    lab.write("lab.md", MARKDOWN);
    lab.run(&["up", "--exercise", "lab.md", "--trust"]).success();
    lab.run(&["step", "3"])
        .exits(1)
        .prints("persistentvolumeclaim/data created")
        .says("lab.md:26: the placeholder `<the worker's name>` is not filled");
    lab.run(&["step", "3", "--only"]).success().prints("Manual: this step is yours to do");

    lab.kubectl_file(&["create"], &claim("theirs", ""));
    lab.run(&["reset"]).success().says("kubectl delete pvc --all").prints("Objects deleted: 1.");
    assert_eq!(lab.names_of("pvc"), "persistentvolumeclaim/theirs\n");
    lab.run(&["teardown", "--run-teardown", "--dry-run"]).success().prints("- kubectl delete pvc --all");
    lab.run(&["teardown", "--run-teardown"]).success().prints("\"theirs\" deleted");
}

#[test]
fn a_kill_in_mid_command_hides_no_object_and_falsifies_no_verdict() {
    let lab = with_example();
    let marker = lab.path("created");
    // The same step, with a command that lingers once it has made the claim.
    let lingering = format!("kubectl create -f - <<'EOF' && touch {} && sleep 999", marker.display());
    lab.write("lab.md", MARKDOWN.replace("kubectl create -f - <<'EOF'", &lingering));
    let stale = lab.run(&["validate", "lab.md"]).exits(2).stderr;
    let digest = |text: &str| text.split("digest: ").nth(1).unwrap()[..10].to_owned();
    lab.write("lab.labctl.yaml", SIDECAR.replace(&digest(SIDECAR), &digest(&stale)));
    lab.run(&["up", "--exercise", "lab.md", "--trust"]).success();

    for repeats_the_step in [true, false] {
        lab.kill_once_there_is(&marker, &["step", "1"]);
        if repeats_the_step {
            lab.run(&["step", "1"]).success().prints("not measured: missing-class-refused");
        }
        lab.run(&["reset"]).success().prints("Objects deleted: 1.");
    }
}

#[test]
fn a_step_whose_text_has_changed_is_refused() {
    let lab = with_example();
    lab.run(&["validate", "lab.md"]).success().omits("warning");
    lab.write("lab.md", MARKDOWN.replace("server refuses", "server accepts"));
    lab.run(&["validate", "lab.md"]).exits(2).says("lab.labctl.yaml:6: the text of step 1 has changed");
}

#[test]
fn a_mistake_beside_it_is_refused_with_its_line() {
    let lab = with_example();
    for (right, wrong, refusal) in [
        ("has: kubectl create", "has: kubectl apply", ":8: `kubectl apply` stands in these commands 0 times"),
        ("answer: create", "answer: creat", "did you mean `create`?"),
        ("{{ worker }}", "{{ wroker }}", ":3: unknown variable `wroker`"),
        ("worker's name>", "node>", ":3: no command has `<the node>`"),
        ("step: 3", "step: 4", ":14: step 4 is listed twice, or does not exist"),
        ("version: 1", "version: 2", "upgrade labctl"),
    ] {
        lab.write("lab.labctl.yaml", SIDECAR.replace(right, wrong));
        lab.run(&["validate", "lab.md"]).exits(2).says(refusal);
    }
}

#[test]
fn commands_run_here_only_with_consent_for_that_content() {
    let lab = Sandbox::new();
    let marker = lab.path("ran");
    let touch = format!("touch {}", marker.display());
    lab.write("lab.md", format!("{}**Expect**\n\n```\n{touch}\n```\n", exercise_of(&[&touch])));
    let refusal = "there is no terminal to ask on";
    lab.run(&["run", "--exercise", "lab.md"]).exits(2).says(refusal).says("--trust");
    lab.run(&["matrix", "--kubernetes", "1.34", "--exercise", "lab.md"]).exits(2).says(refusal);
    lab.run(&["up", "--exercise", "lab.md"]).success();
    lab.run(&["step", "1"]).exits(2).says(refusal);
    lab.run(&["expect"]).exits(2).says(refusal);
    for harmless in [&["check", "1"][..], &["report"], &["step", "1", "--dry-run"], &["expect", "--dry-run"]]
    {
        lab.run(harmless).success();
    }
    let (screen, _, code) = lab.answer("step 1", "Run them? [y/N] ", "\r");
    assert!(screen.contains(&touch) && code == Some(2) && !marker.exists(), "{screen}");

    assert_eq!(lab.answer("step 1", "Run them? [y/N] ", "y\r").2, Some(0));
    fs::remove_file(&marker).unwrap();
    lab.run(&["expect"]).success();
    assert!(marker.exists());
    lab.write("lab.labctl.yaml", "version: 1\n");
    lab.run(&["step", "1"]).exits(2).says(refusal);
}

#[test]
fn on_a_borrowed_cluster_only_what_the_commands_made_is_removed() {
    let (owner, guest) = (Sandbox::with_local_lab(&[]), Sandbox::new());
    let original = fs::read(owner.kubeconfig()).unwrap();
    let kubeconfig = guest.write("theirs", &original);
    owner.kubectl(&["create", "configmap", "same", "-n", "kube-public"]).success();
    guest.write(
        "lab.md",
        exercise_of(&["echo configmap/same created\nkubectl create configmap same\n\
             kubectl create secret generic s --from-literal=password=troubador-$((6 * 7)) --from-literal=a=output\n\
             kubectl get secret s -o jsonpath={.data.password} | base64 -d\n\
             curl https://downloads.invalid/x\nkubectl config set-context --current --namespace=other\n\
             kubectl version --client\nunset KUBECONFIG; kubectl config current-context"]),
    );
    guest.run(&["download"]).success();
    guest.run(&["up", "--kubeconfig", &kubeconfig, "--exercise", "lab.md", "--trust"]).success();
    guest
        .run(&["step", "1", "--offline"])
        .success()
        .prints("--offline is set, and it downloads from downloads.invalid")
        .prints("Client Version: v1.34")
        .prints("current-context labctl-default")
        .omits("troubador-42");
    let journal = fs::read_to_string(guest.lab_dir("default").join("journal.jsonl")).unwrap();
    assert!(!journal.contains("troubador-42") && !journal.contains("dHJvdWJhZG9yLTQy"));

    guest.run(&["teardown"]).success().prints("were deleted: 2.");
    let left =
        ["get", "configmap", "-A", "--field-selector=metadata.name=same", "-o", "jsonpath={..namespace}"];
    assert_eq!(owner.kubectl(&left).success().stdout, "kube-public");
    assert_eq!(fs::read(&kubeconfig).unwrap(), original);
}
