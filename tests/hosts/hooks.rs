//! Guests that hooks create and destroy, and a pod network from a manifest.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use crate::{
    checks::*,
    faults::{Fault, Running},
    rig::{Rig, SCRIPT, SOLO, eventually, on, rig, run_dir},
};

fn topology(rest: &str) -> String {
    let nodes = "nodes: [{name: solo, role: control-plane, address: 10.10.10.180}]";
    format!("version: 1\nname: t\nprovider: ssh\nssh: {{user: zain}}\n{nodes}\n{rest}")
}

/// Like Calico's, it is too long for a client-side apply, and defines a kind that the next manifest uses.
const KINDS: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.rig.test}
spec:
  group: rig.test
  scope: Cluster
  names: {kind: Pool, plural: pools}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: LONG}}}
";

/// Like Flannel's, it has a DaemonSet put the CNI config in place.
const NETWORK: &str = r#"{apiVersion: rig.test/v1, kind: Pool, metadata: {name: own}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: network, namespace: kube-system}
spec:
  selector: {matchLabels: {app: network}}
  template:
    metadata: {labels: {app: network}}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]
      containers:
        - name: network
          image: busybox
          volumeMounts: [{name: cni, mountPath: /cni}]
          command: [sh, -c, 'sleep 2; echo "$0" >/cni/new; mv /cni/new /cni/10-own.conflist; sleep 3600']
          args:
            - >-
              {"cniVersion": "0.4.0", "name": "own", "plugins": [{"type": "bridge", "isDefaultGateway": true,
              "ipam": {"type": "host-local", "subnet": "10.244.77.0/24"}}]}
"#;

#[test]
fn local_hooks_make_the_guest_and_a_manifest_its_pod_network() {
    let lab = Rig::with(&[]);
    let guest = run_dir().join("guests/solo");
    // The guest boots only after the hook has ended, as it does with most tools.
    let hooks = format!(
        "pod-network: [kinds.yaml, network.yaml]\ncontainerd: upstream\nhooks:\n  \
         create:\n    run: echo ran >>created; (until test -e boot; do sleep 0.1; done; '{SCRIPT}' start {}) &\n  \
         destroy:\n    run: \"'{SCRIPT}' destroy solo\"\n",
        SOLO.join(" ")
    );
    lab.sandbox.write("lab/t.yaml", topology(&hooks));
    let runs = || fs::read_to_string(lab.sandbox.path("lab/created")).unwrap_or_default().lines().count();
    lab.remember_wrong_key(SOLO[1]);

    lab.sandbox.write("lab/kinds.yaml", KINDS.replace("LONG", &"words ".repeat(50_000)));
    lab.labctl("up --topology lab/t.yaml").exits(2).says("t.yaml:6: cannot read").says("network.yaml");
    lab.sandbox.write("lab/network.yaml", NETWORK);
    lab.labctl("up --topology lab/t.yaml --dry-run").success().prints("run the create hook on this computer");
    assert_eq!(runs(), 0);

    let up =
        Running::start(lab.command("up --topology lab/t.yaml --until ssh")).until_it_says("waiting for ssh");
    lab.sandbox.write("lab/boot", "");
    up.success();
    lab.labctl("teardown --dry-run").success().prints("run the destroy hook");
    assert!(guest.exists());
    lab.labctl("teardown").success();
    assert!(!guest.exists());

    // The new guest has another host key.
    lab.labctl("up --topology lab/t.yaml").success();
    lab.labctl("up --topology lab/t.yaml").success().omits("applying");
    assert_eq!(runs(), 2);
    assert_eq!(on("solo", "ls /etc/cni/net.d"), "10-own.conflist");
    assert_eq!(on("solo", "kubectl get pools -o name"), "pool.rig.test/own");
    on("solo", "kubectl describe node | grep 'node-public-ip: 10.10.10.180'");
    let facts = on("solo", "kubectl get pods -A -l k8s-app=kube-dns -o wide; kubectl get node -o wide");
    assert!(facts.contains("10.244.77.") && facts.contains("containerd://2."), "{facts}");
    lab.labctl("teardown").success();
    assert!(!guest.exists());
    assert_nothing_left_here(&lab);
}

#[test]
fn a_hook_that_hangs_after_labctl_was_killed_is_named_and_ended_at_its_deadline() {
    let lab = Rig::with(&[]);
    let hook = "test -e hung || { echo $$ >new; mv new hung; sleep 982; }";
    lab.sandbox.write("t.yaml", topology(&format!("hooks: {{create: {{run: '{hook}'}}}}")));
    let up = "up --topology t.yaml --until hooks";
    let first = Running::start(lab.command(up));
    eventually("the hook to begin", || lab.sandbox.path("hung").exists());
    first.suffer(Fault::Kill, &[]);

    let lock = lab.sandbox.lab_dir("default").join("private/hook.lock");
    let way_out =
        format!("up to 60 minutes; `kill -- -{}` ends it", fs::read_to_string(&lock).unwrap().trim());
    Running::start(lab.command(up)).until_it_says(&way_out).suffer(Fault::CtrlC, &[]);

    let hours_ago = SystemTime::now() - Duration::from_secs(2 * 60 * 60);
    fs::File::open(&lock).unwrap().set_modified(hours_ago).unwrap();
    lab.labctl(up).success().says("ended the hook that an earlier command left running");
    let hung = format!("/proc/{}/cmdline", fs::read_to_string(lab.sandbox.path("hung")).unwrap().trim());
    eventually("the hook to end", || fs::read(&hung).unwrap_or_default().is_empty());
}

/// The rig has no cloud-init, so this plays its part: `status --wait` ends when it is told to.
const CLOUD_INIT: &str = r"printf '#!/bin/sh\nuntil test -e /run/go; do sleep 0.1; done\n' >/usr/local/bin/cloud-init
    chmod +x /usr/local/bin/cloud-init";

#[test]
fn hooks_on_a_jump_host_fail_loudly_and_never_run_twice_at_once() {
    let lab = Rig::with(&SOLO);
    rig(&["start", "jump", "10.10.10.3"]);
    lab.configure_ssh("Host jump\nHostName 10.10.10.3\nUser zain");
    let hooks = r#"hooks:
  create:
    host: jump
    run: |
      cat plan
      echo begin >>log; until test -e go; do sleep 0.1; done; echo "it's over"; echo end >>log
  destroy: {host: jump, run: echo destroy >>log}
"#;
    lab.sandbox.write("t.yaml", topology(hooks));
    let up = "up --topology t.yaml --until ssh";
    lab.labctl(up)
        .exits(3)
        .says("the create hook failed on jump")
        .says("cat: plan: No such file")
        .says("jump.log");

    on("jump", "touch ~zain/plan");
    on("solo", CLOUD_INIT);
    let log = || on("jump", "cat ~zain/log || true");
    let first = Running::start(lab.command(up));
    eventually("the hook to begin", || log() == "begin");
    first.suffer(Fault::Kill, &[]);
    let second =
        Running::start(lab.command(up)).until_it_says("waiting for the hook that an earlier command");
    on("jump", "touch ~zain/go");
    let second = second.until_it_says("solo: waiting for cloud-init");
    on("solo", "touch /run/go");
    second.success();

    lab.labctl("up --topology t.yaml --until baseline").success();
    lab.labctl("run --topology t.yaml")
        .exits(3)
        .says("belongs to another lab")
        .says("destroy hook does not run");
    lab.labctl("teardown").success();
    assert_eq!(log(), "begin\nend\nbegin\nend\nbegin\nend\ndestroy");
    assert_nothing_left_here(&lab);
}
