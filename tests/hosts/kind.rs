//! The real kind, behind the rig's fences. One test is on Podman and the rest are on Docker,
//! unless `LABCTL_RIG_ENGINE` chooses for all.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use crate::{
    checks::assert_final_table,
    faults::{Fault, Running},
    learner,
    rig::{ENGINE_VARIABLE, Rig, SCRIPT, engine_or, eventually},
    support::{
        Ran, expected,
        fixtures::{Fixture, page},
        markdown::{answers, exercise_of},
        scenario,
    },
    tasks,
};

const ON_KIND: &str = "--topology kind --kubernetes 1.34.3";

pub fn with_kind() -> Rig {
    let mut lab = Rig::with(&[]);
    lab.under = Some("with-kind");
    lab
}

/// Runs a command of the rig, which must succeed, and returns what it printed.
#[track_caller]
fn rig_on(engine: &str, line: &str) -> String {
    let mut command = Command::new(SCRIPT);
    command.env(ENGINE_VARIABLE, engine).args(line.split_whitespace()).stdin(Stdio::null());
    Ran::of(&mut command).success().stdout
}

#[track_caller]
fn ask(engine: &str, line: &str) -> String {
    rig_on(engine, &format!("with-kind {engine} {line}"))
}

#[track_caller]
pub fn assert_nothing_is_left() {
    assert_nothing_is_left_on(&engine_or("docker"));
}

#[track_caller]
fn assert_nothing_is_left_on(engine: &str) {
    assert_eq!([ask(engine, "ps --all --quiet"), ask(engine, "volume ls --quiet")], ["", ""]);
}

#[test]
fn the_shipped_topology_lives_its_whole_life() {
    let lab = with_kind();
    let users = lab.sandbox.write("home/.kube/config", "# mine\n");
    let plan = format!("have kind make kind-cp, kind-w1 on {}", lab.engine);
    lab.labctl(&format!("up {ON_KIND} --dry-run")).success().prints(&plan);
    assert_nothing_is_left();

    let up = Running::start(lab.command(&format!("up {ON_KIND}"))).until_it_says("making the nodes");
    eventually("a node to start", || !ask(&lab.engine, "ps --quiet").is_empty());
    up.suffer(Fault::Kill, &[]);
    lab.labctl(&format!("up {ON_KIND}")).success();
    assert_eq!(ask(&lab.engine, "ps --all --quiet").lines().count(), 2);

    lab.labctl("step 1-10").success();
    assert_final_table(&lab.labctl("expect -o json").success().json());
    the_shell_is_on_the_control_plane(&lab);
    reset_restores_a_manifest(&lab);
    a_command_outlasts_a_stalled_node(&lab);

    up_brings_the_nodes_back(&lab);

    lab.labctl("reset --exercise provisioners").success();
    lab.labctl("step 1").exits(1).says("--pvclaimbinder-sync-period=1s (it is not set)").omits("hostpath");

    lab.labctl("teardown").success();
    assert_nothing_is_left();
    assert_eq!(fs::read_to_string(users).unwrap(), "# mine\n");
}

/// The stall is longer than the 15 seconds that end a connection over a network.
fn a_command_outlasts_a_stalled_node(lab: &Rig) {
    let worker = ask(&lab.engine, "ps --quiet --filter name=worker");
    let waits = "touch /tmp/waiting; until [ -e /tmp/go ]; do sleep 0.2; done; exit 7";
    let mut command = lab.command("ssh kind-w1 --").arg(waits).stdin(Stdio::null()).spawn().unwrap();
    eventually("the command to start", || {
        ask(&lab.engine, &format!("exec {worker} ls /tmp")).contains("waiting")
    });
    ask(&lab.engine, &format!("pause {worker}"));
    thread::sleep(Duration::from_secs(20));
    ask(&lab.engine, &format!("unpause {worker}"));
    ask(&lab.engine, &format!("exec {worker} touch /tmp/go"));
    assert_eq!(command.wait().unwrap().code(), Some(7));
}

fn up_brings_the_nodes_back(lab: &Rig) {
    let comes_back = || {
        lab.labctl("up").success();
        // Without -v, ssh does not say that a connection was closed.
        lab.ssh("kind-cp", "ssh -v zain@10.10.10.131 test -e kept").success();
    };
    rig_on(&lab.engine, "stop-kind");
    if lab.engine == "docker" {
        // After a power cut Docker starts the nodes itself, so labctl finds them booting.
        let nodes = ask("docker", "ps --quiet");
        assert_eq!(nodes.lines().count(), 2);
        comes_back();
        ask("docker", &format!("kill {nodes}"));
    }
    lab.labctl("status").exits(3).says("`labctl up`");
    comes_back();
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

const ONE_NODE: &str = "version: 1
name: one
provider: kind
kubernetes: 1.34.3
nodes: [{name: kind-cp, role: control-plane}]
";

/// The ids come from the clusters that ran the pages.
#[test]
fn jobs_are_clusters_and_a_page_that_needs_no_node_waits_for_none() {
    let lab = with_kind();
    let console = |command: &str, output: &str| format!("```console\n$ {command}\n{output}\n```\n");
    lab.sandbox.write("docs/map.md", console("kubectl create configmap a", "configmap/a created"));
    let alone = lab.labctl(&format!("test docs --strict {ON_KIND}")).success();
    alone.says("held on a local control plane: 1").omits("kind-cp");

    // It holds on `local` alone, and its text does not show that it needs a node.
    let count = "kubectl get clusterroles -o name | grep -c adm:";
    lab.sandbox.write("docs/roles.md", console(count, "0"));
    let id = "sleep 15; kubectl get namespace default -o jsonpath={.metadata.uid}";
    for name in ["one", "two"] {
        lab.sandbox.write(&format!("docs/{name}.md"), console(id, ""));
    }
    lab.sandbox.write("one.yaml", ONE_NODE);
    let test = lab.labctl("test docs --jobs 2 -o json --topology one.yaml").exits(1);
    let document = test.json();
    let first = |name: &str| &page(&document, &format!("docs/{name}.md"))["statements"][0];
    assert_eq!(test.stderr.matches("kind-cp: ready").count(), 2, "{test}");
    assert!(
        first("one")["observed"].is_string() && first("one")["observed"] != first("two")["observed"],
        "{test}"
    );
    assert_eq!(
        ["map", "roles"].map(|name| &page(&document, &format!("docs/{name}.md"))["result"]),
        ["held", "differs"]
    );
    assert_nothing_is_left();
}

#[test]
fn a_volume_is_provisioned_and_a_learner_works_on_the_node_and_solves_tasks() {
    let lab = with_kind();
    let run =
        lab.labctl(&format!("run --lab default --keep --exercise provisioners --strict -o json {ON_KIND}"));
    assert_eq!(expected::verdicts(&run.success().json())["data-outlives-pod"], "held");
    let editors = "command -v vi vim nano less";
    lab.ssh("kind-w1", editors).exits(1);
    learner::works_on_the_control_plane(&lab, "kind-w1");
    for node in ["kind-cp", "kind-w1"] {
        assert_eq!(lab.ssh(node, editors).success().stdout.lines().count(), 4);
    }
    declared_programs_are_looked_for_on_each_node_that_calls_them(&lab);
    a_finding_on_local_is_one_here(&lab);
    tasks::try_all(&lab, "kind-cp", "kind-w1");
    lab.labctl("teardown").success();
}

fn declared_programs_are_looked_for_on_each_node_that_calls_them(lab: &Rig) {
    lab.sandbox.write("far.md", exercise_of(&["git --version\nssh zain@10.10.10.131 sudo wget --version"]));
    lab.sandbox.write("far.labctl.yaml", "version: 1\nrequires: {programs: [git, wget, sed]}\n");
    lab.labctl("reset --exercise far.md").success();
    lab.labctl("step 1").exits(1).says("kind-cp lacks: git, wget; and programs that kind-w1 lacks: wget");
    lab.labctl("test far.md --lab default").success().says("`wget`, which kind-w1 lacks");
}

/// `tests/cli/codes.rs` shows that the example of each of these codes is a finding on `local`.
fn a_finding_on_local_is_one_here(lab: &Rig) {
    let mut codes =
        ["output-differs", "column-gone", "bad-usage", "not-served", "refused", "wrong-name", "did-not-fail"];
    let seed = std::env::var("LABCTL_TEST_SEED").map_or(2016, |seed| seed.parse().unwrap());
    fastrand::Rng::with_seed(seed).shuffle(&mut codes);
    Fixture::copy_all(&lab.sandbox);
    let paths: Vec<String> = codes[..4].iter().map(|code| format!("codes/{code}.md")).collect();
    let document = lab.labctl(&format!("test {} --lab default -o json", paths.join(" "))).exits(1).json();
    for (code, path) in codes.iter().zip(&paths) {
        let statements = &page(&document, path)["statements"];
        assert!(statements.as_array().unwrap().iter().any(|it| it["code"] == *code), "{statements:#}");
    }
}

/// The scenario's second copy would fail in a `/root` that was not cleaned.
#[test]
fn scenarios_run_as_root_on_killercodas_nodes_and_missing_programs_are_named() {
    let mut lab = with_kind();
    lab.engine = engine_or("podman");
    lab.labctl(&format!("up {ON_KIND} --dry-run")).success().prints(&format!("on {}, from", lab.engine));
    ["docs/a", "docs/b"].iter().for_each(|folder| scenario::write(&lab.sandbox, folder));
    lab.sandbox.write("docs/labctl.yaml", "version: 1\nprograms: [sed, git, wget]\n");
    lab.sandbox.write("docs/b/nodes.md", "`ssh node01 'wget --version || true'`{{exec}}\n");
    let test = lab.labctl(&format!("test docs --strict -o json {ON_KIND}")).success();
    for page in [0, 1] {
        assert_eq!(scenario::verdicts(&test.json()["pages"][page]), ["held"; 3], "{test}");
    }
    assert_eq!(test.stderr.matches("`git`").count(), 1, "{test}");
    test.says("`git`, which controlplane lacks").says("`wget`, which node01 lacks").omits("`sed`");
    assert_nothing_is_left_on(&lab.engine);
}

/// The rig's kind runs only on cgroup v1.
#[test]
fn releases_that_cannot_work_are_named_before_anything_is_made() {
    let lab = with_kind();
    let refusal = format!("{} uses cgroup v1", lab.engine);
    lab.labctl("up --topology kind --kubernetes latest").exits(3).says(&refusal);
    lab.labctl("up --topology kind --kubernetes 1.34.2").exits(3).says("`--kubernetes 1.34.3` has one");
    assert_nothing_is_left();
}
