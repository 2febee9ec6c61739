//! Metrics, comparisons with earlier answers, and the settings that an exercise needs.

use serde_json::json;

use crate::support::{Sandbox, authoring::object, expected};

const EXERCISE: &str = "version: 1
name: counted
title: T
requires:
  control-plane:
    api-server-args: {event-ttl: 7m}
    scheduler-args: {kube-api-qps: 77}
    feature-gates: {VolumeAttributesClass: true}
steps:
  - title: Before
    actions:
      - {metrics: api-server, name: apiserver_request_total, labels: {verb: POST, resource: limitranges}, as: before}
      - {metrics: scheduler, name: scheduler_pending_pods, as: queue}
      - {metrics: controller-manager, name: workqueue_adds_total, labels: {nmae: claims}, as: mistyped}
      - {metrics: controller-manager, name: no_such_total, as: unserved}
      - {metrics: kubelet, name: kubelet_running_pods, as: kubelet}
      - {create: secret.yaml, as: secret}
    predictions:
      - {id: gauge, says: s, checks: [{answer: queue, path: .value, at-least: 0, at-most: 5}]}
      - {id: mistyped, says: s, checks: [{answer: mistyped, path: .value, at-most: 0}]}
      - {id: unserved, says: s, checks: [{answer: unserved, path: .value, lacks: '1'}]}
      - {id: kubelet, says: s, checks: [{answer: kubelet, path: .value, at-least: 0}]}
      - {id: old, says: s, until: 1.30, checks: [{answer: queue, path: .type, equals: gauge}]}
      - {id: new, says: s, since: 1.30, checks: [{answer: queue, path: .type, one-of: [counter, gauge]}]}
  - title: After
    actions:
      - create: range.yaml
      - metrics: api-server
        name: apiserver_request_total
        labels: {verb: POST, resource: limitranges}
        until: {path: .value, at-least: 1}
        as: after
      - {get: secret/pin, as: read}
    predictions:
      - {id: grew, says: s, checks: [{answer: after, path: .value, minus: before, equals: 1}]}
      - {id: same, says: s, checks: [{answer: after, path: .value, same-as: before}]}
      - {id: secret, says: s, checks: [{answer: read, path: .data, other-than: secret}]}
";

fn with_exercise(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("counted/exercise.yaml", text);
    sandbox.write("counted/range.yaml", object("LimitRange", "name: range", ""));
    sandbox.write("counted/secret.yaml", object("Secret", "name: pin", "data: {pin: T3BlbjEyMzQ1}"));
    sandbox
}

#[test]
fn each_component_is_read_and_a_later_command_compares_with_the_answer() {
    let lab = with_exercise(EXERCISE);
    lab.run(&["up", "--exercise", "counted"]).success();
    lab.run(&["step", "1"]).success().prints("has no label `nmae`; it has: name");
    lab.run(&["step", "2"]).success();
    let unmeasured = "not measured";
    assert_eq!(
        expected::verdicts(&lab.run(&["expect", "-o", "json"]).success().json()),
        json!({"gauge": "held", "mistyped": unmeasured, "unserved": unmeasured, "kubelet": unmeasured, "old": unmeasured,
            "new": "held", "grew": "held", "same": "differs", "secret": unmeasured})
    );
    let arguments = |program| {
        let pid =
            std::fs::read_to_string(lab.lab_dir("default").join(format!("private/{program}.pid"))).unwrap();
        std::fs::read_to_string(format!("/proc/{}/cmdline", pid.trim())).unwrap()
    };
    assert!(
        arguments("kube-apiserver").contains("--event-ttl=7m")
            && arguments("kube-scheduler").contains("--kube-api-qps=77")
    );

    let borrow =
        lab.run(&["up", "--lab", "borrowed", "--kubeconfig", &lab.kubeconfig(), "--exercise", "counted"]);
    borrow
        .exits(1)
        .says("kube-apiserver --event-ttl=7m (the cluster does not show its flags)")
        .omits("feature gate");
}

#[test]
fn a_metric_that_is_added_to_a_running_exercise_is_read_after_a_reset() {
    let lab = Sandbox::new();
    lab.write_exercise("grown", &["actions: [{get: namespace/default}]"]);
    lab.run(&["up", "--exercise", "grown"]).success();
    lab.write_exercise("grown", &["actions: [{metrics: scheduler, name: scheduler_pending_pods}]"]);
    lab.run(&["step", "1"]).success().prints("kube-scheduler was started with no port; `reset` restarts it");
    lab.run(&["reset"]).success();
    lab.run(&["step", "1"]).success().prints("unschedulable").omits("no port");
}

#[test]
fn on_this_computer_an_exercise_gets_no_flag_that_names_a_file() {
    let sandbox = with_exercise(&EXERCISE.replace("event-ttl: 7m", "audit-log-path: /tmp/notes"));
    sandbox.run(&["up", "--exercise", "counted"]).exits(2).says("`--audit-log-path` of kube-apiserver");
}

#[test]
fn mistakes_in_the_new_keys_are_refused_at_their_line() {
    for (right, wrong, complaint) in [
        ("minus: before", "minus: befor", "35: no earlier action is called `befor`"),
        ("minus: before", "minus: read", "no earlier action is called `read`"),
        ("at-most: 5", "at-most: few", "19: `few` is not a number"),
        ("name: no_such_total", "name: 'a{b}'", "15: `a{b}` is not the name of a metric"),
        ("{event-ttl", "{--event-ttl", "6: `--event-ttl` is not the name of a flag"),
    ] {
        with_exercise(&EXERCISE.replace(right, wrong)).run(&["validate", "counted"]).exits(2).says(complaint);
    }
}
