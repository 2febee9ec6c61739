//! `up --kubeconfig`, on a real cluster that belongs to another lab.

use std::fs;

use crate::support::{Sandbox, expected};

pub fn claim(name: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}}, \
         spec: {{{spec} accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}"
    )
    .replacen('{', "---\n{", 1)
}

fn class(name: &str, is_default: bool) -> String {
    format!(
        "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nprovisioner: example.com/disk\nmetadata:\n  name: {name}\n  \
         annotations: {{storageclass.kubernetes.io/is-default-class: '{is_default}'}}\n"
    )
}

const KUBECONFIG: &str = "their kubeconfig";
const UP: [&str; 3] = ["up", "--kubeconfig", KUBECONFIG];
const KINDS: &str = "sc,pv,pvc,pod";

#[test]
fn only_the_exercises_objects_are_ever_touched() {
    let (owner, guest) = (Sandbox::with_local_lab(&[]), Sandbox::new());
    let original = fs::read(owner.kubeconfig()).unwrap();
    let kubeconfig = guest.write(KUBECONFIG, &original);
    up_refuses_a_cluster_that_does_not_suit(&owner, &guest);
    a_step_refuses_a_default_class_that_came_later(&owner, &guest);
    teardown_deletes_the_exercises_objects_and_names_one_that_is_held(&owner, &guest);
    assert_eq!(fs::read(&kubeconfig).unwrap(), original);
    an_object_whose_uid_was_never_recorded_is_still_deleted(&owner, &guest);
    another_cluster_behind_the_same_kubeconfig_is_left_alone(&owner, &guest);
}

fn up_refuses_a_cluster_that_does_not_suit(owner: &Sandbox, guest: &Sandbox) {
    for (manifest, refusal) in [
        (class("standard", true), "`standard` is the default"),
        (class("fast", false), "storageclass/fast exists, and this lab did not make it"),
        (claim("theirs", ""), "the claim default/theirs has no class"),
    ] {
        owner.kubectl_file(&["create"], &manifest);
        guest.run(&[&UP[..], &["--dry-run"]].concat()).exits(1).says(refusal);
        guest.run(&UP).exits(1).says(refusal);
        guest.run(&["teardown"]).success();
        owner.kubectl_file(&["delete"], &manifest);
    }
    guest.run(&[&UP[..], &["--context", "nowhere"]].concat()).exits(2).says("has no context `nowhere`");
}

fn a_step_refuses_a_default_class_that_came_later(owner: &Sandbox, guest: &Sandbox) {
    owner.kubectl_file(&["create"], &class("theirs", false));
    guest.run(&UP).success();
    owner.kubectl_file(&["create"], &class("late", true));
    guest.run(&["step", "1"]).exits(1).says("`late` is the default");
    owner.kubectl(&["delete", "sc", "late"]).success();
}

fn teardown_deletes_the_exercises_objects_and_names_one_that_is_held(owner: &Sandbox, guest: &Sandbox) {
    guest.run(&["step", "1-10", "--offline"]).success().prints("a kubeconfig gives none");
    assert_eq!(
        expected::claims(&guest.run(&["expect", "-o", "json"]).success().json()),
        expected::settled_claims()
    );
    guest.run(&["teardown", "--dry-run"]).success().prints("delete storageclass/fast").omits("theirs");

    owner.kubectl(&["delete", "pod", "pvuser"]).success();
    owner
        .kubectl(&["patch", "pvc", "claim-both", "-p", r#"{"metadata":{"finalizers":["example.com/hold"]}}"#])
        .success();
    guest
        .run(&["teardown"])
        .exits(3)
        .says("persistentvolumeclaim/claim-both is still there")
        .says("example.com/hold")
        .says("`--lift-finalizers`");
    owner.kubectl(&["patch", "pvc", "claim-both", "-p", r#"{"metadata":{"finalizers":null}}"#]).success();
    guest.run(&["teardown"]).success().prints("The cluster stays");
    assert_eq!(owner.names_of(KINDS), "storageclass.storage.k8s.io/theirs\n");
}

fn an_object_whose_uid_was_never_recorded_is_still_deleted(owner: &Sandbox, guest: &Sandbox) {
    // A crash after the object was sent and before its UID was recorded, in the middle of a line.
    guest.run(&UP).success();
    guest.run(&["step", "2"]).success();
    let journal = guest.lab_dir("default").join("journal.jsonl");
    let text = fs::read_to_string(&journal).unwrap();
    fs::write(&journal, &text[..text.rfind(r#""proof":{"uid""#).unwrap()]).unwrap();
    guest.run(&["reset"]).success().prints("Objects deleted: 1.");
    assert_eq!(owner.names_of(KINDS), "storageclass.storage.k8s.io/theirs\n");
}

fn another_cluster_behind_the_same_kubeconfig_is_left_alone(owner: &Sandbox, guest: &Sandbox) {
    // The same kubeconfig now leads to another cluster, which has a namesake of the lab's class.
    guest.run(&["step", "2"]).success();
    owner.run(&["teardown"]).success();
    guest.run(&["step", "1"]).exits(3).says("no answer from the API server").omits("held");
    owner.run(&["up"]).success();
    owner.kubectl_file(&["create"], &class("fast", false));
    fs::copy(owner.kubeconfig(), guest.path(KUBECONFIG)).unwrap();
    guest.run(&["teardown"]).exits(3).says("is not the one that this lab was started on");
    guest.run(&["teardown", "--forget"]).success();
    assert_eq!(owner.names_of(KINDS), "storageclass.storage.k8s.io/fast\n");
}
