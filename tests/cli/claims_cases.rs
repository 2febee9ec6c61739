//! The claims that people bring: stuck for less usual reasons, pasted as text, or never applied.

use serde_json::json;

use crate::{
    claims::{assert_row, eventually},
    support::{Ran, Sandbox, authoring::object},
};

const WANTS: &str = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";

fn class(name: &str, rest: &str) -> String {
    format!(
        "---\n{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {name}}}, {rest}}}\n"
    )
}

fn claim(metadata: &str, spec: &str) -> String {
    object("PersistentVolumeClaim", metadata, &format!("spec: {{{WANTS}, {spec}}}"))
}

fn stateful_set(metadata: &str, class: &str) -> String {
    let spec = format!(
        "spec: {{replicas: 2, selector: {{matchLabels: {{a: b}}}}, \
         template: {{metadata: {{labels: {{a: b}}}}, spec: {{containers: [{{name: c, image: i}}]}}}}, \
         volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {{{WANTS}, storageClassName: '{class}'}}}}]}}"
    );
    object("StatefulSet", metadata, &spec)
}

#[test]
fn stuck_claims_are_explained_live_and_from_describe() {
    let lab = Sandbox::with_local_lab(&[]);
    let far = "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [far]}]}]}}";
    let objects = [
        class("fast", "provisioner: disk.example.com"),
        class("late", "provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer"),
        class("typo", "provisioner: kubernetes.io/nope"),
        object("Namespace", "name: capped", ""),
        object("ResourceQuota", "name: cap, namespace: capped", "spec: {hard: {requests.cpu: 1}}"),
        claim("name: picky", "storageClassName: fast, selector: {matchLabels: {a: b}}"),
        claim(
            "name: filled",
            "storageClassName: fast, dataSourceRef: {apiGroup: example.com, kind: Restore, name: r}",
        ),
        claim(
            "name: copy",
            "storageClassName: fast, dataSource: {kind: PersistentVolumeClaim, name: absent}",
        ),
        claim(
            "name: moved, annotations: {volume.kubernetes.io/selected-node: gone}",
            "storageClassName: late",
        ),
        claim("name: failing", "storageClassName: typo"),
        claim("name: held, finalizers: [example.com/keep]", "storageClassName: fast"),
        claim("name: distant", "storageClassName: shelf"),
        object(
            "PersistentVolume",
            "name: shelf",
            &format!(
                "spec: {{storageClassName: shelf, capacity: {{storage: 1Gi}}, accessModes: [ReadWriteOnce], local: {{path: /a}}, {far}}}"
            ),
        ),
        object(
            "Pod",
            "name: app",
            "spec: {containers: [{name: c, image: i}], volumes: [{name: v, persistentVolumeClaim: {claimName: distant}}]}",
        ),
    ];
    lab.kubectl_file(&["create"], &objects.concat());
    lab.kubectl(&["delete", "pvc/held", "--wait=false"]).success();
    lab.kubectl(&["wait", "-n", "capped", "quota/cap", "--for=jsonpath={.status.hard}"]).success();
    lab.kubectl_file(&["create"], &stateful_set("name: db, namespace: capped", "late"));
    eventually(|| {
        let table = lab.run(&["claims", "-A"]).success();
        let flowed = crate::support::flowed(&table.stdout);
        let late = [
            "failed quota: cap",
            "no volume plugin matched",
            "keeps pod app from starting: it needs a node with zone=far",
        ];
        if late.iter().all(|words| flowed.contains(words)) { Ok(()) } else { Err(table.to_string()) }
    });
    let live = lab.run(&["claims", "-A", "-o", "json"]).success().json();
    for (name, reason) in [
        ("picky", "selector-not-provisioned"),
        ("filled", "waiting-for-populator"),
        ("copy", "data-source-not-ready"),
        ("moved", "selected-node-gone"),
        ("data-db-0", "consumer-not-created"),
    ] {
        assert_row(&live, name, json!({"reason": reason}));
    }
    lab.run(&["claims", "held"]).success().prints("example.com/keep");
    lab.run(&["claims", "data-db-0", "-A"]).success().omits("Nothing is wrong");

    let described = lab.kubectl(&["describe", "pvc", "failing"]).success().stdout;
    lab.write(
        "report.md",
        format!(
            "It hangs:\r\n```\r\n$ kubectl describe pvc failing\r\n{}```\r\n",
            described.replace('\n', "\r\n")
        ),
    );
    lab.run(&["claims", "-f", "report.md"])
        .success()
        .prints("no volume plugin matched")
        .says("does not show the size");

    lab.write("chart.yaml", stateful_set("name: wiki", "fats"));
    lab.run(&["claims", "-f", "chart.yaml", "--check"]).success().says("cannot tell");
    lab.run(&["claims", "-f", "chart.yaml", "--check", "--lab", "default"])
        .exits(1)
        .prints("class fats, which does not exist");
}

#[test]
fn check_guards_a_chart_with_no_cluster() {
    let sandbox = Sandbox::new();
    let check = |manifests: &str| {
        let piped = std::fs::File::open(sandbox.write("chart.yaml", manifests)).unwrap();
        Ran::of(sandbox.command(&["claims", "-f", "-", "--check"]).stdin(piped))
    };
    check(&stateful_set("name: db", "")).exits(1).prints("turns provisioning off").says("data-db-0");
    check(&(class("fast", "provisioner: disk.example.com") + &stateful_set("name: db", "fast")))
        .success()
        .prints("would ask provisioner");
    let volume = |size: &str| {
        let spec = format!(
            "spec: {{capacity: {{storage: {size}}}, accessModes: [ReadWriteOnce], hostPath: {{path: /a}}}}"
        );
        object("PersistentVolume", "name: shelf", &spec) + &claim("name: data", "storageClassName: ''")
    };
    check(&volume("1Gi")).success().prints("would bind to shelf");
    check(&volume("1G")).exits(1).prints("has size 1G, less than 1Gi");
}
