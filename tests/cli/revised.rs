//! Verdicts belong to the text that was run, and to work that is as it was asked for.

use serde_json::{Value, json};

use crate::support::{Sandbox, authoring::object, expected, markdown::exercise_of};

#[test]
fn no_verdict_outlives_its_text_or_rests_on_wrong_work() {
    let lab = Sandbox::with_local_lab(&[]);
    wrong_work_gives_no_verdict_and_erases_none(&lab);
    what_the_server_rewrites_is_not_wrong(&lab);
    a_check_allows_for_the_steps_own_later_actions(&lab);
    an_edited_step_is_not_done_and_is_measured_anew(&lab);
    what_later_steps_built_on_is_not_deleted(&lab);
    an_edited_markdown_step_is_not_done_and_a_blind_check_says_so(&lab);
}

fn done(lab: &Sandbox) -> Value {
    lab.run(&["status", "-o", "json"]).success().json()["done"].clone()
}

fn verdict(lab: &Sandbox, command: &str, id: &str) -> Value {
    expected::prediction(&lab.run(&[command, "-o", "json"]).success().json(), id)["verdict"].clone()
}

fn wrong_work_gives_no_verdict_and_erases_none(lab: &Sandbox) {
    let claim = |metadata: &str, spec: &str| {
        let spec = format!(
            "spec: {{{spec} accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}"
        );
        object("PersistentVolumeClaim", &format!("name: data, {metadata}"), &spec)
    };
    let annotated = "annotations: {volume.beta.kubernetes.io/storage-class: gold}";
    lab.write("wrong/claim.yaml", claim(annotated, ""));
    let prediction =
        "{id: field, says: x, checks: [{object: pvc/data, path: .spec.storageClassName, equals: gold}]}";
    lab.switch_to("wrong", &[&format!("actions: [{{create: claim.yaml}}], predictions: [{prediction}]")]);
    for (metadata, complaint) in [
        ("", "storage-class: found (absent), wanted gold"),
        (annotated, ".spec.storageClassName: found gold, wanted (absent)"),
    ] {
        lab.kubectl_file(&["create"], &claim(metadata, "storageClassName: gold,"));
        lab.run(&["check", "1"]).exits(1).says(complaint).omits("held");
        assert_eq!(done(lab), json!([]));
        lab.run(&["reset", "--dry-run"]).success().omits("delete");
        lab.kubectl(&["delete", "pvc", "data"]).success();
    }
    lab.run(&["step", "1"]).success().prints("DIFFERS: field");
    lab.kubectl(&["delete", "pvc", "data"]).success();
    lab.kubectl_file(&["create"], &claim("", "storageClassName: gold,"));
    lab.run(&["check", "1"]).exits(1);
    assert_eq!((done(lab), verdict(lab, "expect", "field")), (json!([1]), json!("differs")));
}

fn what_the_server_rewrites_is_not_wrong(lab: &Sandbox) {
    let pod = "spec: {hostNetwork: false, nodeName: '', tolerations: [{key: a, operator: Exists}], \
               volumes: [{name: v, emptyDir: {sizeLimit: 1024Mi}}], \
               containers: [{name: c, image: i, resources: {requests: {cpu: 0.5}}, volumeMounts: [{name: v, mountPath: /v}]}]}";
    let secret = |text: &str| object("Secret", "name: key", &format!("stringData: {{a: {text}}}"));
    let manifest = object("Pod", "name: p", pod) + &secret("first-passphrase");
    lab.write("rewritten/all.yaml", &manifest);
    lab.switch_to("rewritten", &["actions: [{apply: all.yaml}]"]);
    lab.kubectl_file(
        &["create"],
        &(object("Pod", "name: p, labels: {mine: x}", pod) + &secret("other-passphrase")),
    );
    lab.run(&["check", "1"])
        .exits(1)
        .says("secret/key is not as")
        .says("right so far: pod/p")
        .omits("b3RoZXIt");
    lab.run(&["reset", "--dry-run"]).success().omits("delete");
    lab.kubectl_file(&["replace"], &secret("first-passphrase"));
    lab.run(&["check", "1"]).success();
    lab.run(&["reset", "--dry-run"]).success().prints("delete pod/p in namespace default");
}

fn a_check_allows_for_the_steps_own_later_actions(lab: &Sandbox) {
    lab.write(
        "sequel/maps.yaml",
        object("ConfigMap", "name: kept", "data: {a: one}") + &object("ConfigMap", "name: brief", ""),
    );
    let actions =
        "actions: [{create: maps.yaml}, {patch: cm/kept, with: {data: {a: two}}}, {delete: cm/brief}]";
    lab.switch_to("sequel", &[actions]);
    lab.kubectl(&["create", "configmap", "kept", "--from-literal=a=one"]).success();
    lab.run(&["check", "1"]).exits(1).says(".data.a: found one, wanted two");
    lab.kubectl(&["patch", "configmap", "kept", "-p", r#"{"data":{"a":"two"}}"#]).success();
    lab.run(&["check", "1"]).success();
}

fn mode_step(path: &str) -> String {
    let checks = format!(
        "[{{answer: map, part: status, equals: 201}}, {{object: cm/tuning, path: {path}, equals: slow}}]"
    );
    format!(
        "actions: [{{create: map.yaml, as: map}}], predictions: [{{id: mode, says: x, checks: {checks}}}]"
    )
}

fn write_map(lab: &Sandbox, mode: &str) {
    lab.write("edited/map.yaml", object("ConfigMap", "name: tuning", &format!("data: {{mode: {mode}}}")));
}

fn an_edited_step_is_not_done_and_is_measured_anew(lab: &Sandbox) {
    const LOOK: &str = "actions: [{get: configmap}]";
    write_map(lab, "slow");
    lab.switch_to("edited", &[&mode_step(".data.typo"), LOOK]);
    lab.run(&["step", "1-2"]).success().prints("DIFFERS: mode");
    assert_eq!(verdict(lab, "expect", "mode"), "differs");

    lab.write_exercise("edited", &[&mode_step(".data.mode"), &format!("  {LOOK}  ")]);
    lab.run(&["status"]).success().prints("done: 2").prints("Changed: 1");
    lab.run(&["report"]).success().omits("typo");
    lab.run(&["expect"]).success().prints("step 1 has changed since it ran");
    lab.run(&["step", "next"]).success().prints("held: mode");

    write_map(lab, "quick");
    assert_eq!(verdict(lab, "report", "mode"), "not measured");
    lab.run(&["step", "1"]).success().prints("DIFFERS: mode").prints("quick");
}

fn what_later_steps_built_on_is_not_deleted(lab: &Sandbox) {
    lab.write_exercise(
        "edited",
        &[&mode_step(".data.mode"), "actions: [{patch: cm/tuning, with: {data: {b: c}}}]"],
    );
    lab.run(&["step", "2"]).success();
    write_map(lab, "slow");
    for _ in 0..2 {
        lab.run(&["step", "1"]).exits(1).says("found quick, wanted slow").says("`labctl reset` starts over");
    }
    assert_eq!(done(lab), json!([2]));
}

fn an_edited_markdown_step_is_not_done_and_a_blind_check_says_so(lab: &Sandbox) {
    let write = |value: &str| {
        lab.write(
            "page.md",
            exercise_of(&[&format!("kubectl create configmap page --from-literal=a={value}"), "true"]),
        )
    };
    write("1");
    lab.run(&["reset", "--exercise", "page.md"]).success();
    lab.run(&["step", "1", "--trust"]).success();
    lab.run(&["check", "2"]).success().says("on your word");
    lab.run(&["report"]).success().omits("checked");
    write("2");
    assert_eq!(done(lab), json!([2]));

    let sidecar = lab.write("page.labctl.yaml", "version: 1\nsteps: [{step: 2}]\n");
    let asked = lab.run(&["validate", "page.md"]).exits(2).stderr;
    let current = &asked.split("digest: ").nth(1).unwrap()[..10];
    // A file that cannot be read changes nothing.
    assert_eq!(done(lab), json!([1, 2]));
    std::fs::write(sidecar, format!("version: 1\nsteps: [{{step: 2, digest: {current}, question: Why}}]\n"))
        .unwrap();
    assert_eq!(done(lab), json!([]));
    lab.run(&["step", "1", "--trust"]).success().prints("configmap/page created");
}
