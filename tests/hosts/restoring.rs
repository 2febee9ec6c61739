//! Exercises that change or stop what the nodes' servers run from.

use std::{fs, process::Command};

use crate::{
    checks::assert_no_credential,
    faults::{Fault, Running},
    rig::{CP, Rig, W1, eventually, on},
    support::{
        Ran,
        markdown::{answers, exercise_of},
    },
};

const API_SERVER: &str = "/etc/kubernetes/manifests/kube-apiserver.yaml";

const SPOIL: &str =
    "sudo sed -i 's/--secure-port=/--insecure-sport=/' /etc/kubernetes/manifests/kube-apiserver.yaml";
const MEND: &str =
    "sudo sed -i 's/--insecure-sport=/--secure-port=/' /etc/kubernetes/manifests/kube-apiserver.yaml";
/// An API server takes half a minute to end by itself.
const HASTEN: &str = "sudo sh -c 'kill -9 $(pidof kube-apiserver)' || true";

/// Every kind of change at once, since each restart of the control plane takes half a minute.
const HAVOC: &str = "cd /etc/kubernetes
sudo mv manifests/kube-scheduler.yaml manifests/renamed.yaml
sudo rm manifests/kube-controller-manager.yaml pki/sa.pub
echo 'not: a pod' | sudo tee 'manifests/an extra.yaml'
sudo sed -i s/6443/6444/ admin.conf scheduler.conf
echo KUBELET_EXTRA_ARGS=--max-pods=7 | sudo tee /etc/default/kubelet
ssh pair-w1 'echo maxPods: [ | sudo tee -a /var/lib/kubelet/config.yaml; sudo systemctl stop kubelet'";

fn files_of(guest: &str) -> String {
    on(
        guest,
        "find /etc/kubernetes /etc/default/kubelet /var/lib/kubelet/{config.yaml,kubeadm-flags.env} -type f \
         -printf '%m %u ' -exec sha256sum {} ';' | sort -k4",
    )
}

/// Asked at once: the command must not have returned early.
#[track_caller]
fn assert_controllers_work(guest: &str) {
    let ages = on(
        guest,
        r#"for time in $(kubectl -n kube-system get lease kube-{scheduler,controller-manager} -o jsonpath={..renewTime}); do
            echo $((EPOCHSECONDS - $(date -d $time +%s)))
        done"#,
    );
    assert_eq!(ages.lines().filter(|age| age.parse::<i32>().unwrap() < 10).count(), 2, "{ages}");
}

pub fn reset_undoes_an_interrupted_edit(lab: &Rig) {
    let before = [CP, W1].map(files_of);
    let step = format!("kubectl create configmap early\n{HAVOC}\n{SPOIL}\n{HASTEN}\nsleep 984\n{MEND}");
    lab.sandbox.write("havoc.md", exercise_of(&[&step]));
    lab.labctl("reset --exercise havoc.md").success().omits("restored");
    let running = Running::start(lab.command("step 1")).until_it_says("for `sleep");
    running.suffer(Fault::CtrlC, &[]);

    let edited = [CP, W1].map(files_of);
    lab.labctl("status").exits(3).says("pair-cp does not answer").says("`labctl reset`");
    for command in ["up --dry-run", "reset --dry-run"] {
        lab.labctl(command)
            .success()
            .prints(&format!("pair-cp: restore {API_SERVER}"))
            .prints("pair-cp: take away /etc/kubernetes/manifests/renamed.yaml")
            .prints("pair-w1: start the kubelet");
    }
    assert_eq!([CP, W1].map(files_of), edited);

    let kept = format!("/var/lib/labctl-{}/edited", lab.lab_id());
    lab.labctl("reset")
        .success()
        .says(&format!("pair-cp: restored {API_SERVER} as `up` left it"))
        .says("pair-w1: restored /var/lib/kubelet/config.yaml")
        .says(&kept)
        .prints("Objects deleted: 1.");
    assert_controllers_work(CP);
    assert_eq!([CP, W1].map(files_of), before);
    on(
        CP,
        &format!(
            "cd {kept}/*/etc/kubernetes/manifests; grep -q sport kube-apiserver.yaml; test -s 'an extra.yaml'"
        ),
    );
    on(W1, &format!("systemctl is-active kubelet; grep -q maxPods {kept}/*/var/lib/kubelet/config.yaml"));
    lab.labctl("up").success().omits("restored").omits("kubelet");
}

const MENDED_LATER: &str = "version: 1
name: mended-later
title: A step repairs what the one before it broke
steps:
  - title: Break it
    actions: [{on: control-plane, shell: \"SPOIL; HASTEN\"}]
  - title: Mend it
    actions: [{on: control-plane, shell: \"echo on ${{ control_plane }}; MEND\"}]
  - title: Use it
    actions: [{on: control-plane, shell: kubectl get --raw /readyz}]
";

pub fn a_later_step_mends_the_server(lab: &Rig, guest: &str) {
    let exercise = MENDED_LATER.replace("SPOIL", SPOIL).replace("HASTEN", HASTEN).replace("MEND", MEND);
    lab.sandbox.write("mended/exercise.yaml", exercise);
    lab.labctl("reset --exercise mended").success();
    lab.labctl("step 1").success();
    lab.labctl("expect").exits(3).says(&format!("does not answer; changed there: {API_SERVER}"));
    let steps = lab.labctl("step 2-3 -o json").success().says("commands run all the same");
    let answers = answers(&steps.json());
    assert!(answers[0].contains(&format!("on {guest}")) && answers[1] == "output: ok", "{answers:?}");
    assert_controllers_work(guest);
}

/// For a lab that has no copy yet.
pub fn a_copy_is_taken_only_of_a_cluster_at_work(lab: &Rig, guest: &str) {
    on(guest, "mv /etc/kubernetes/manifests/kube-scheduler.yaml /root");
    lab.labctl("up").success().says("has no copy of the Kubernetes files");
    on(guest, "test ! -e /var/lib/labctl-*/saved");
    on(
        guest,
        "while pidof kube-scheduler; do sleep 0.1; done; mv /root/kube-scheduler.yaml /etc/kubernetes/manifests",
    );
    eventually("the scheduler to start", || !on(guest, "pidof kube-scheduler || true").is_empty());
    lab.labctl("up").success().omits("no copy");

    on(guest, "echo 'maxPods: 7' >>/var/lib/kubelet/config.yaml; systemctl stop kubelet");
    lab.labctl("up").success().says("restored /var/lib/kubelet/config.yaml").says("started the kubelet");
}

/// Leaves the API server down, and an object of the exercise in it.
pub fn strand_an_adopted_cluster(lab: &Rig) -> String {
    let steps = [&format!("kubectl create configmap stranded\n{SPOIL}\n{HASTEN}"), "echo ran"];
    let teardown = "**Teardown**\n\n```sh\nsudo touch /run/torn-down\n```\n";
    lab.sandbox.write("strand.md", exercise_of(&steps) + teardown);
    lab.labctl("reset --exercise strand.md").success();
    // The owner's own change, before the first step.
    on(CP, "echo '# mine' >>/var/lib/kubelet/config.yaml");
    lab.labctl("up").success().says("is left as it is");
    let before = files_of(CP);
    lab.labctl("step 1").success();

    let marks = "/etc/kubernetes/{pki/ca.crt,admin.conf,kubelet.conf}";
    on(CP, &format!("for file in {marks}; do echo >>$file; done"));
    lab.labctl("step 2").exits(3).says("is not the one that this lab was started on");
    on(CP, &format!("truncate --size=-1 {marks}; echo >>/etc/kubernetes/scheduler.conf"));
    lab.labctl("step 2").success().prints("ran");
    before
}

pub fn teardown_restores_it_and_leaves_nothing(lab: &Rig, before: &str) {
    let copies = format!("/var/lib/labctl-{}", lab.lab_id());
    lab.labctl("teardown --dry-run").success().prints(&format!("restore {API_SERVER}")).prints(&copies);
    lab.labctl("teardown --run-teardown")
        .success()
        .says(&format!("restored {API_SERVER} as labctl saved it before the first step"))
        .says("the edited files are now in");
    assert_eq!(files_of(CP), before);
    on(CP, "test -e /run/torn-down");
    assert_eq!([CP, W1].map(|guest| on(guest, "find /var/lib -maxdepth 1 -name 'labctl*'")), ["", ""]);

    let archive = lab.sandbox.lab_dir("default").join(format!("edited-{}-one.tar.gz", lab.lab_id()));
    let edited = Ran::of(Command::new("tar").arg("-xzOf").arg(&archive)).success().stdout;
    assert!(edited.contains("--insecure-sport") && edited.contains("system:kube-scheduler"));
    assert_no_credential("the edited files", &edited);
    fs::remove_file(archive).unwrap();
}
