//! A server that is not ready yet is waited for, and one that never will be is not.

use std::path::Path;
use std::process::{Child, Stdio};
use std::{
    fs, thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    local::eventually,
    support::{
        Sandbox,
        authoring::{DEFINITION, object},
    },
};

#[test]
fn new_kinds_and_429s_are_waited_out() {
    let lab = Sandbox::with_local_lab(&[]);
    a_new_kind_can_be_used_at_once(&lab);
    a_kind_that_nothing_defines_is_refused_at_once(&lab);
    requests_and_watches_are_repeated_after_a_429(&lab);
}

fn a_new_kind_can_be_used_at_once(lab: &Sandbox) {
    lab.write("new/definition.yaml", DEFINITION);
    lab.write("new/both.yaml", DEFINITION.to_owned() + &object("Gadget", "name: one", ""));
    let never = "{wait: gadget/two, until: {path: .metadata, present: true}, timeout: 1, may-fail: true}";
    let again = "{delete: crd/gadgets.example.org}, {apply: both.yaml}, {get: gadget/one}";
    lab.switch_to("new", &[&format!("actions: [{{create: definition.yaml}}, {never}, {again}]")]);
    lab.run(&["step", "1"]).success().prints("201 Created: gadget/one");
}

fn a_kind_that_nothing_defines_is_refused_at_once(lab: &Sandbox) {
    lab.write("never/v2.yaml", object("Gadget", "name: one", "").replace("/v1", "/v2"));
    lab.write_exercise(
        "new",
        &["actions: []", "actions: [{create: ../never/v2.yaml, may-fail: true}, {get: gizmo/one}]"],
    );
    let started = Instant::now();
    lab.run(&["step", "2", "--only"]).exits(1).prints("404 Not Found").says("no resource named `gizmo`");
    assert!(started.elapsed() < Duration::from_secs(15));
}

/// The server turns away the guest's creations and watches of ConfigMaps while one of them is under way.
const ONE_AT_A_TIME: &str = "
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: narrow}
spec:
  type: Limited
  limited: {nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: {type: Reject}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: narrow}
spec:
  priorityLevelConfiguration: {name: narrow}
  matchingPrecedence: 2
  rules:
    - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: default, name: default}}]
      resourceRules: [{verbs: [create, watch], apiGroups: [''], resources: [configmaps], namespaces: ['*']}]
";

/// A request of the guest's that stays under way until its input is closed.
fn take_the_seat(owner: &Sandbox, guest: &Sandbox) -> Child {
    let download = owner.run(&["download", "-o", "json"]).success().json();
    let mut kubectl =
        guest.program(Path::new(download["releases"][0]["path"].as_str().unwrap()).join("kubectl"));
    kubectl.args(["--kubeconfig=config", "create", "--raw=/api/v1/namespaces/default/configmaps", "-f-"]);
    let is_taken = |count: &str| {
        let metrics = owner.kubectl(&["get", "--raw=/metrics"]).success().stdout;
        let gauge =
            metrics.lines().find(|it| it.contains(r#"current_executing_requests{flow_schema="narrow""#));
        gauge.and_then(|line| line.rsplit(' ').next()).unwrap_or("0") == count
    };
    eventually("the seat is free", || is_taken("0"));
    let holder = kubectl.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the seat is taken", || is_taken("1"));
    holder
}

fn requests_and_watches_are_repeated_after_a_429(owner: &Sandbox) {
    // The lab's own administrator is exempt from flow control.
    let binding = [
        "create",
        "clusterrolebinding",
        "guest",
        "--clusterrole=cluster-admin",
        "--serviceaccount=default:default",
    ];
    owner.kubectl(&binding).success();
    let token = owner.kubectl(&["create", "token", "default"]).success().stdout;
    let mut config: Value = owner.kubectl(&["config", "view", "--raw", "-o", "json"]).success().json();
    config["users"][0]["user"] = json!({"token": token.trim()});
    let guest = Sandbox::new();
    guest.write("config", config.to_string());
    guest.write("busy/map.yaml", object("ConfigMap", "name: patient", ""));
    let wait = "actions: [{wait: configmap/patient, until: {path: .data.go, present: true}}]";
    guest.write_exercise("busy", &["actions: [{create: map.yaml}]", wait]);
    guest.run(&["up", "--kubeconfig", "config", "--exercise", "busy"]).success();

    let journal = guest.lab_dir("default").join("journal.jsonl");
    let refusals = || fs::read_to_string(&journal).unwrap().matches(r#""status":429"#).count();
    owner.kubectl_file(&["create"], ONE_AT_A_TIME);
    owner.kubectl(&["wait", "flowschema/narrow", "--for=condition=Dangling=False"]).success();
    for (step, verb) in [("1", "create"), ("2", "watch")] {
        let mut holder = take_the_seat(owner, &guest);
        let before = refusals();
        thread::scope(|scope| {
            let ran = scope.spawn(|| guest.run(&["step", step]));
            eventually("two tries are recorded", || refusals() >= before + 2 || ran.is_finished());
            holder.wait().unwrap();
            if verb == "watch" {
                owner.kubectl(&["patch", "configmap", "patient", "-p", r#"{"data":{"go":"now"}}"#]).success();
            }
            ran.join().unwrap().success();
        });
        assert!(refusals() >= before + 2, "the server put off no {verb}");
    }
}
