//! The real kind on Podman, behind the rig's fences.

use std::fs;

use serde_json::Value;

use crate::{
    checks::assert_final_table,
    faults::{Fault, Running},
    learner,
    rig::{Rig, eventually, rig},
    support::{
        expected,
        markdown::{answers, exercise_of},
    },
};

const ON_KIND: &str = "--topology kind --kubernetes 1.34.3";

fn with_kind() -> Rig {
    let mut lab = Rig::with(&[]);
    lab.under = Some("with-kind");
    lab
}

fn podman(line: &str) -> String {
    rig(&[&["with-kind", "podman"], &*line.split(' ').collect::<Vec<_>>()].concat()).stdout
}

#[track_caller]
fn assert_nothing_is_left() {
    assert_eq!([podman("ps --all --quiet"), podman("volume ls --quiet")], ["", ""]);
}

#[test]
fn the_shipped_topology_lives_its_whole_life() {
    let lab = with_kind();
    let users = lab.sandbox.write("home/.kube/config", "# mine\n");
    lab.labctl(&format!("up {ON_KIND} --dry-run")).success().prints("have kind make kind-cp, kind-w1 on");
    assert_nothing_is_left();

    let up = Running::start(lab.command(&format!("up {ON_KIND}"))).until_it_says("making the nodes");
    eventually("a node to start", || !podman("ps --quiet").is_empty());
    up.suffer(Fault::Kill, &[]);
    lab.labctl(&format!("up {ON_KIND}")).success();
    assert_eq!(podman("ps --all --quiet").lines().count(), 2);

    lab.labctl("step 1-10").success();
    assert_final_table(&lab.labctl("expect -o json").success().json());
    the_shell_is_on_the_control_plane(&lab);
    reset_restores_a_manifest(&lab);

    rig(&["stop-kind"]);
    lab.labctl("status").exits(3).says("`labctl up`");
    lab.labctl("up").success();
    lab.ssh("kind-cp", "ssh zain@10.10.10.131 test -e kept").success();

    lab.labctl("reset --exercise provisioners").success();
    lab.labctl("step 1").exits(1).says("--pvclaimbinder-sync-period=1s (it is not set)").omits("hostpath");

    lab.labctl("teardown").success();
    assert_nothing_is_left();
    assert_eq!(fs::read_to_string(users).unwrap(), "# mine\n");
}

fn the_shell_is_on_the_control_plane(lab: &Rig) {
    let step = "whoami\nsudo test -e /etc/kubernetes/manifests/etcd.yaml\n\
                ssh zain@10.10.10.131 'touch kept; sudo grep -o override=kind-w1 /var/lib/kubelet/kubeadm-flags.env'";
    lab.sandbox.write("lab.md", exercise_of(&[step, SPOIL]));
    lab.labctl("reset --exercise lab.md").success();
    let said = answers(&lab.labctl("step 1 -o json").success().json());
    assert_eq!(said, ["output: zain", "", "output: override=kind-w1"]);
    lab.ssh("kind-w1", "exit 7").exits(7);
}

const SPOIL: &str =
    "sudo sed -i s/--leader-elect=true/--no-such-flag/ /etc/kubernetes/manifests/kube-scheduler.yaml";

fn reset_restores_a_manifest(lab: &Rig) {
    lab.labctl("step 2");
    lab.labctl("reset").success().says("kind-cp: restored /etc/kubernetes/manifests/kube-scheduler.yaml");
}

#[test]
fn a_volume_is_provisioned_and_a_learner_works_on_the_node() {
    let lab = with_kind();
    let run =
        lab.labctl(&format!("run --lab default --keep --exercise provisioners --strict -o json {ON_KIND}"));
    assert_eq!(expected::verdicts(&run.success().json())["data-outlives-pod"], "held");
    learner::works_on_the_control_plane(&lab, "kind-w1");
    lab.labctl("teardown").success();
}

/// Each would fail after the other, on a cluster that was not cleaned.
const PAGE: &str = "```console
$ kubectl get storageclass -o name
storageclass.storage.k8s.io/standard
$ kubectl create configmap once
configmap/once created
$ sudo kubectl --kubeconfig /etc/kubernetes/admin.conf create serviceaccount unseen
serviceaccount/unseen created
$ kubectl run web --image=nginx
pod/web created
$ kubectl get pods
NAME   READY   STATUS    RESTARTS   AGE
web    1/1     Running   0          9s
```

```sh
kubectl exec -it web -- sh
```

```console
$ curl -s -o /dev/null -w '%{http_code}' localhost/absent
404
$ exit
```
";

const THREE_PLANES: &str = "version: 1
name: three
provider: kind
kubernetes: 1.34.3
feature-gates: {VolumeAttributesClass: true}
api-server-args: {event-ttl: 7m}
nodes:
  - {name: a, role: control-plane}
  - {name: b, role: control-plane}
  - {name: c, role: control-plane}
";

const SETTINGS: &str = "```console
$ kubectl get nodes -o name
node/a
node/b
node/c
$ sudo grep -o -e event-ttl=.* -e VolumeAttributesClass=.* /etc/kubernetes/manifests/kube-apiserver.yaml
event-ttl=7m
VolumeAttributesClass=true
```
";

#[test]
fn pages_take_turns_on_one_cluster_with_three_control_planes() {
    let lab = with_kind();
    lab.sandbox.write("three.yaml", THREE_PLANES);
    for (name, page) in [("a", PAGE), ("b", PAGE), ("c", SETTINGS)] {
        lab.sandbox.write(&format!("docs/{name}.md"), page);
    }
    let test = lab.labctl("test docs --topology three.yaml --strict -o json").success();
    assert_eq!(test.stderr.matches("a: ready").count(), 1, "{test}");
    let report = test.json();
    let results: Vec<&Value> =
        report["pages"].as_array().unwrap().iter().map(|page| &page["result"]).collect();
    assert_eq!(results, ["held"; 3], "{test}");
    assert_nothing_is_left();
}
