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

#[test]
fn only_the_exercises_objects_are_ever_touched() {
    let (owner, guest) = (Sandbox::with_local_lab(&[]), Sandbox::new());
    let original = fs::read(owner.kubeconfig()).unwrap();
    let kubeconfig = guest.write("their kubeconfig", &original);
    let up = ["up", "--kubeconfig", &kubeconfig];
    let objects = || owner.kubectl(&["get", "sc,pv,pvc,pod", "-o", "name"]).stdout;

    for (manifest, refusal) in [
        (class("standard", true), "`standard` is the default"),
        (class("fast", false), "storageclass/fast exists, and this lab did not make it"),
        (claim("theirs", ""), "the claim default/theirs has no class"),
    ] {
        owner.kubectl_file(&["create"], &manifest);
        guest.run(&[&up[..], &["--dry-run"]].concat()).exits(1).says(refusal);
        guest.run(&up).exits(1).says(refusal);
        guest.run(&["teardown"]).success();
        owner.kubectl_file(&["delete"], &manifest);
    }
    guest.run(&[&up[..], &["--context", "nowhere"]].concat()).exits(2).says("has no context `nowhere`");

    owner.kubectl_file(&["create"], &class("theirs", false));
    guest.run(&up).success();
    owner.kubectl_file(&["create"], &class("late", true));
    guest.run(&["step", "1"]).exits(1).says("`late` is the default");
    owner.kubectl(&["delete", "sc", "late"]).success();

    guest.run(&["step", "1-10", "--offline"]).success().prints("a kubeconfig gives none");
    assert_eq!(
        expected::claims(&guest.run(&["expect", "-o", "json"]).success().json()),
        expected::settled_claims()
    );
    guest.run(&["teardown", "--dry-run"]).success().prints("delete storageclass/fast").omits("theirs");

    // No kubelet here would confirm the pod's end.
    owner.kubectl(&["delete", "pod", "pvuser", "--force"]).success();
    owner
        .kubectl(&["patch", "pvc", "claim-both", "-p", r#"{"metadata":{"finalizers":["example.com/hold"]}}"#])
        .success();
    guest
        .run(&["teardown"])
        .exits(3)
        .says("persistentvolumeclaim/claim-both is still there")
        .says("example.com/hold");
    owner.kubectl(&["patch", "pvc", "claim-both", "-p", r#"{"metadata":{"finalizers":null}}"#]).success();
    guest.run(&["teardown"]).success().prints("The cluster stays");
    assert_eq!(objects(), "storageclass.storage.k8s.io/theirs\n");
    assert_eq!(fs::read(&kubeconfig).unwrap(), original);

    // A crash after the object was sent and before its UID was recorded, in the middle of a line.
    guest.run(&up).success();
    guest.run(&["step", "2"]).success();
    let journal = guest.lab_dir("default").join("journal.jsonl");
    let text = fs::read_to_string(&journal).unwrap();
    fs::write(&journal, &text[..text.rfind(r#""proof":{"uid""#).unwrap()]).unwrap();
    guest.run(&["reset"]).success().prints("Objects deleted: 1.");
    assert_eq!(objects(), "storageclass.storage.k8s.io/theirs\n");

    // The same kubeconfig now leads to another cluster, which has a namesake of the lab's class.
    guest.run(&["step", "2"]).success();
    owner.run(&["teardown"]).success();
    guest.run(&["step", "1"]).exits(3).says("no answer from the API server").omits("held");
    owner.run(&["up"]).success();
    owner.kubectl_file(&["create"], &class("fast", false));
    fs::copy(owner.kubeconfig(), &kubeconfig).unwrap();
    guest.run(&["teardown"]).exits(3).says("is not the one that this lab was started on");
    guest.run(&["teardown", "--forget"]).success();
    assert_eq!(objects(), "storageclass.storage.k8s.io/fast\n");
}
