//! What is the exercise's, on the server's evidence, and how it is removed.

use std::fs;

use crate::{
    local::eventually,
    support::{
        Ran, Sandbox,
        authoring::{DEFINITION, object},
        labctl,
    },
};

#[test]
fn on_a_borrowed_cluster_whatever_is_in_doubt_stays() {
    let (owner, guest) = (Sandbox::with_local_lab(&[]), Sandbox::new());
    guest.run(&["up", "--kubeconfig", &owner.kubeconfig()]).success();
    only_what_a_controller_made_for_the_exercise_is_owned(&owner, &guest);
    an_unanswered_request_claims_no_strangers_object(&owner, &guest);
    a_namespace_or_definition_that_holds_others_objects_stays(&owner, &guest);
}

fn workload(kind: &str, name: &str, more: &str) -> String {
    let template = "{metadata: {labels: {app: a}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: c, image: i}]}}";
    object(
        kind,
        name,
        &format!("spec: {{selector: {{matchLabels: {{app: a}}}}, template: {template}, {more}}}"),
    )
}

fn only_what_a_controller_made_for_the_exercise_is_owned(owner: &Sandbox, guest: &Sandbox) {
    let claims = "serviceName: db, volumeClaimTemplates: [{metadata: {name: data}, spec: \
                  {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]";
    guest.write("makes/set.yaml", workload("StatefulSet", "name: db", claims));
    let create = "{create: set.yaml, makes: [pvc/data-db-0, pvc/data-db-1, configmap/promised]}";
    let wait = "{wait: pvc/data-db-0, until: {path: .status.phase, present: true}}";
    guest.switch_to("makes", &[&format!("actions: [{create}, {wait}]")]);
    guest.run(&["step", "1"]).success();
    owner.kubectl(&["create", "configmap", "promised"]).success();
    owner.kubectl_file(&["create"], &crate::borrowed::claim("data-db-1", "storageClassName: none,"));
    guest.run(&["reset", "--dry-run"]).success().prints("leave configmap/promised in namespace default");
    guest
        .run(&["reset"])
        .success()
        .prints("Objects deleted: 2.")
        .says("persistentvolumeclaim/data-db-1 stays");
    assert_eq!(owner.names_of("pvc"), "persistentvolumeclaim/data-db-1\n");
    assert_eq!(owner.config_maps(), ["promised"]);
}

fn an_unanswered_request_claims_no_strangers_object(owner: &Sandbox, guest: &Sandbox) {
    let crash_before_the_answer = || {
        let journal = guest.lab_dir("default").join("journal.jsonl");
        let text = fs::read_to_string(&journal).unwrap();
        fs::write(&journal, &text[..text.rfind(r#""proof":{"uid""#).unwrap()]).unwrap();
    };
    guest.write("sent/named.yaml", object("ConfigMap", "name: bare", ""));
    guest.write("sent/unnamed.yaml", object("ConfigMap", "generateName: memo-", ""));
    guest.switch_to("sent", &["actions: [{create: named.yaml}]", "actions: [{create: unnamed.yaml}]"]);
    guest.run(&["step", "1"]).success();
    crash_before_the_answer();
    owner.kubectl(&["delete", "configmap", "bare", "promised"]).success();
    owner.kubectl(&["create", "configmap", "bare"]).success();
    let theirs = owner.kubectl_file(
        &["create", "-o", "jsonpath={.metadata.name}"],
        &object("ConfigMap", "generateName: memo-", ""),
    );
    guest.run(&["step", "2", "--only"]).success();
    crash_before_the_answer();
    guest.run(&["step", "2", "--only"]).success().prints("is there from before");
    guest.run(&["reset"]).success().prints("Objects deleted: 1.").says("configmap/bare stays");
    assert_eq!(owner.config_maps(), ["bare", &theirs.stdout]);
}

fn a_namespace_or_definition_that_holds_others_objects_stays(owner: &Sandbox, guest: &Sandbox) {
    let manifest = [
        object("Namespace", "name: market", ""),
        workload("Deployment", "name: web, namespace: market", ""),
        object("Service", "name: web, namespace: market", "spec: {selector: {app: a}, ports: [{port: 80}]}"),
        DEFINITION.to_owned(),
        object("Gadget", "name: ours, namespace: market", ""),
    ];
    guest.write("shelters/all.yaml", manifest.concat());
    guest.switch_to("shelters", &["actions: [{create: all.yaml}]", "actions: [{delete: namespace/market}]"]);
    guest.run(&["step", "1"]).success();
    eventually("the pod is made", || owner.kubectl(&["get", "pods", "-n", "market"]).stdout.contains("web-"));
    guest.run(&["teardown", "--dry-run"]).success().prints("delete namespace/market").omits("leave");

    let theirs =
        object("ConfigMap", "name: ledger, namespace: market", "") + &object("Gadget", "name: theirs", "");
    owner.kubectl_file(&["create"], &theirs);
    guest.run(&["step", "2"]).exits(1).says("namespace/market stays");
    guest
        .run(&["reset"])
        .success()
        .says("namespace/market stays, because it holds what this lab did not make: configmap/ledger")
        .says("gadgets.example.org stays, because it holds what this lab did not make: gadget/theirs");
    guest.run(&["step", "1"]).success().prints("namespace/market is there from before");
    owner.kubectl_file(&["delete"], &theirs);
    guest.run(&["teardown"]).success().prints("were deleted: 5.").omits("stays, because");
    assert!(!owner.names_of("namespace,crd").contains("market"));
}

#[test]
fn reset_gets_past_finalizers_lost_definitions_and_many_objects() {
    let lab = Sandbox::with_local_lab(&[]);
    finalizers_are_lifted_from_the_exercises_objects_alone(&lab);
    a_custom_object_is_gone_with_its_definition(&lab);
    generated_names_are_owned_and_a_repeat_makes_no_more(&lab);
    many_objects_need_few_file_descriptors(&lab);
}

const HELD: &str = "finalizers: [example.org/hold]";

fn finalizers_are_lifted_from_the_exercises_objects_alone(lab: &Sandbox) {
    let held = |kind, name| object(kind, &format!("name: {name}, {HELD}"), "");
    lab.write("held/all.yaml", held("ConfigMap", "ours") + DEFINITION + &held("Gadget", "ours"));
    lab.switch_to("held", &["actions: [{apply: all.yaml}]"]);
    lab.run(&["step", "1"]).success();
    lab.kubectl_file(&["create"], &held("Secret", "theirs"));
    lab.kubectl(&["delete", "secret", "theirs", "--wait=false"]).success();
    lab.run(&["reset", "--lift-finalizers", "--dry-run"]).success().prints("and lift its finalizers");
    lab.run(&["reset", "--lift-finalizers"]).success().prints("Objects deleted: 3.");
    assert_eq!(lab.names_of("secret,crd"), "secret/theirs\n");
    assert_eq!(lab.config_maps(), [""; 0]);
}

fn a_custom_object_is_gone_with_its_definition(lab: &Sandbox) {
    lab.write("lost/all.yaml", DEFINITION.to_owned() + &object("Gadget", "name: one", ""));
    lab.switch_to("lost", &["actions: [{create: all.yaml}]"]);
    lab.run(&["step", "1"]).success();
    lab.kubectl(&["delete", "crd", "gadgets.example.org"]).success();
    lab.run(&["reset"]).success().prints("Objects deleted: 0.");
}

fn generated_names_are_owned_and_a_repeat_makes_no_more(lab: &Sandbox) {
    lab.write("generated/maps.yaml", object("ConfigMap", "generateName: memo-", "").repeat(2));
    let prediction =
        "{id: named, says: x, checks: [{answer: map, path: .metadata.name, matches: '^memo-.{5}$'}]}";
    let step = format!("actions: [{{create: maps.yaml, as: map}}], predictions: [{prediction}]");
    lab.switch_to("generated", &[&step, "actions: [{create: maps.yaml}]"]);
    for _ in 0..2 {
        lab.run(&["step", "1-2", "--strict"]).success().prints("held: named");
        assert_eq!(lab.config_maps().len(), 4);
    }
    lab.run(&["check", "1"]).success();
    lab.run(&["reset"]).success().prints("Objects deleted: 4.");
    lab.run(&["check", "1"]).exits(1).says("configmap/memo-* does not exist");
    lab.write_exercise("generated", &["actions: [{apply: maps.yaml}]"]);
    lab.run(&["validate", "generated"]).exits(2).says("use `create`");
}

fn many_objects_need_few_file_descriptors(lab: &Sandbox) {
    let maps: String =
        (0..150).map(|number| object("ConfigMap", &format!("name: m{number}, {HELD}"), "")).collect();
    lab.write("many/maps.yaml", maps);
    lab.switch_to("many", &["actions: [{create: maps.yaml}]"]);
    let script = r#"ulimit -n 64 && "$0" step 1 && "$0" reset --lift-finalizers"#;
    Ran::of(lab.program("sh").args(["-c", script]).arg(labctl())).success().prints("Objects deleted: 150.");
}
