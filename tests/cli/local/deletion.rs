//! Deleted pods go, though no kubelet confirms their end.

use std::fs::{self, File};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{eventually, kubectl, object, pid_of};
use crate::support::{Sandbox, markdown::exercise_of};

fn create_pod(lab: &Sandbox, metadata: &str, node: &str) {
    let spec = format!("{{nodeName: {node}, containers: [{{name: c, image: i}}]}}");
    lab.kubectl_file(
        &["create"],
        &format!("{{apiVersion: v1, kind: Pod, metadata: {{{metadata}}}, spec: {spec}}}"),
    );
}

fn reaper_file(lab: &Sandbox) -> File {
    File::open(lab.lab_dir("default").join("private/pod-reaper.pid")).unwrap()
}

fn await_end(pid_file: File) {
    eventually("the reaper ends", || pid_file.try_lock_shared().is_ok());
}

fn kill(pid: i32) {
    kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
}

#[test]
fn only_deleted_pods_on_the_labs_nodes_go_and_finalizers_still_hold_them() {
    let lab = Sandbox::with_local_lab(&[]);
    kubectl(&lab, "create namespace yard").success();
    eventually("the namespace has its account", || kubectl(&lab, "get sa default -n yard").code == Some(0));
    lab.kubectl_file(&["create"], "{apiVersion: v1, kind: Node, metadata: {name: stranger}}");
    create_pod(&lab, "name: box, namespace: yard", "local-w1");
    create_pod(&lab, "name: living", "local-w1");
    create_pod(&lab, "name: plain", "local-cp");
    create_pod(&lab, "name: held, finalizers: [example.com/hold]", "local-w1");
    create_pod(&lab, "name: elsewhere", "stranger");
    let (living, status) = (object(&lab, "pod/living"), object(&lab, "pod/held")["status"].take());

    kubectl(&lab, "delete pod held elsewhere --wait=false").success();
    kubectl(&lab, "delete pod plain --timeout=60s").success();
    kubectl(&lab, "delete namespace yard --timeout=120s").success();

    assert_eq!(object(&lab, "pod/living"), living);
    assert_eq!(object(&lab, "pod/elsewhere")["metadata"]["deletionGracePeriodSeconds"], 30);
    let held = object(&lab, "pod/held");
    assert_eq!((&held["metadata"]["finalizers"], &held["status"]), (&json!(["example.com/hold"]), &status));
    kubectl(&lab, r#"patch pod held --type=merge -p {"metadata":{"finalizers":null}}"#).success();
    assert_eq!(lab.names_of("pods"), "pod/elsewhere\npod/living\n");

    let policy = "{rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}";
    let pod = "{spec: {restartPolicy: Never, nodeName: local-w1, containers: [{name: c, image: i}]}}";
    let spec = format!("{{backoffLimit: 0, podFailurePolicy: {policy}, template: {pod}}}");
    lab.kubectl_file(
        &["create"],
        &format!("{{apiVersion: batch/v1, kind: Job, metadata: {{name: j}}, spec: {spec}}}"),
    );
    eventually("the job has its pod", || lab.names_of("pods").contains("pod/j-"));
    kubectl(&lab, "delete pod -l job-name=j --timeout=60s").success();

    let pid_file = reaper_file(&lab);
    lab.run(&["teardown"]).success();
    assert!(pid_file.try_lock_shared().is_ok());
}

#[test]
fn a_lab_without_a_reaper_gets_one_and_none_outlives_its_server() {
    let lab = Sandbox::new();
    lab.write("lab.md", exercise_of(&["kubectl delete pod box"]));
    lab.run(&["up", "--exercise", "lab.md", "--trust"]).success();
    create_pod(&lab, "name: box", "local-w1");
    let recorded = lab.lab_dir("default").join("private/pod-reaper.pid");
    kill(fs::read_to_string(&recorded).unwrap().trim().parse().unwrap());
    await_end(reaper_file(&lab));
    // As an earlier release leaves a lab.
    fs::remove_file(recorded).unwrap();
    lab.run(&["step", "1"]).success();
    assert_eq!(lab.names_of("pods"), "");

    kill(pid_of(&lab, "kube-apiserver"));
    await_end(reaper_file(&lab));
    lab.run(&["up"]).success();
    create_pod(&lab, "name: box", "local-w1");
    kubectl(&lab, "delete pod box --timeout=60s").success();
}
