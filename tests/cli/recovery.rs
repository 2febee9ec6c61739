//! Damaged files, interrupted runs and frozen servers: each has a way out, and the message names it.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    process::{Child, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    local::servers,
    shell::is_alive,
    support::{Ran, Sandbox, authoring::object, markdown::exercise_of},
};

const WAY_OUT: &str = "`labctl teardown --lab default` ends the lab";

fn truncate(sandbox: &Sandbox, file: &str) {
    let path = sandbox.lab_dir("default").join(file);
    let bytes = fs::read(&path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
}

fn damage_the_journal(sandbox: &Sandbox) {
    let path = sandbox.lab_dir("default").join("journal.jsonl");
    fs::write(&path, [&b"\xff torn\n"[..], &fs::read(&path).unwrap()].concat()).unwrap();
}

#[test]
fn nothing_that_befalls_a_labs_files_or_etcd_strands_it() {
    let lab = Sandbox::new();
    lab.write("lab.md", exercise_of(&[&format!("sleep 999 &\necho $! > {}", lab.path("job").display())]));
    lab.run(&["up", "--exercise", "lab.md", "--trust"]).success();
    a_kubeconfig_list_may_name_a_missing_file(&lab);
    a_borrowed_lab_cleans_up_from_what_can_be_read(&lab);
    up_replaces_a_frozen_etcd_and_damaged_ports(&lab);
    teardown_needs_no_file_to_be_whole(&lab);
}

fn a_kubeconfig_list_may_name_a_missing_file(lab: &Sandbox) {
    let user = Sandbox::new();
    let claims = |list: String| Ran::of(user.command(&["claims"]).env("KUBECONFIG", list));
    claims(format!("missing:{}", lab.kubeconfig())).success().says("there are no claims");
    claims("missing".to_owned()).exits(2).says("missing");
}

fn a_borrowed_lab_cleans_up_from_what_can_be_read(owner: &Sandbox) {
    let guest = Sandbox::new();
    guest.write("one/map.yaml", object("ConfigMap", "name: one", ""));
    guest.write_exercise("one", &["actions: [{create: map.yaml}]"]);
    guest.run(&["up", "--kubeconfig", &owner.kubeconfig(), "--exercise", "one"]).success();
    guest.run(&["step", "1"]).success();
    damage_the_journal(&guest);
    guest.run(&["status"]).exits(3).says("journal.jsonl:1 is damaged").says(WAY_OUT);
    truncate(&guest, "state.json");
    guest.run(&["teardown", "--dry-run"]).success().prints("recover what can be");
    guest.run(&["teardown"]).success().says("its spare copy is used").prints("were deleted: 1.");
    guest.run(&["report"]).success().prints("configmap/one");
}

fn up_replaces_a_frozen_etcd_and_damaged_ports(lab: &Sandbox) {
    let guest = Sandbox::new();
    guest.run(&["up", "--kubeconfig", &lab.kubeconfig()]).success();
    let (_, etcd) = servers(lab).into_iter().find(|(name, _)| name == "etcd").unwrap();
    kill_process(Pid::from_raw(etcd).unwrap(), Signal::STOP).unwrap();
    guest.run(&["status"]).exits(3).prints("(not in working order)").says("read nothing from etcd");
    guest.run(&["teardown", "--forget"]).success();
    lab.run(&["status"])
        .exits(3)
        .prints("(not in working order)")
        .says("etcd is not running")
        .says("`labctl up`");
    truncate(lab, "private/ports.json");
    lab.run(&["up"]).success();
    lab.run(&["status"]).success().prints("(up)");
}

fn teardown_needs_no_file_to_be_whole(lab: &Sandbox) {
    lab.run(&["step", "1"]).success();
    let job = fs::read_to_string(lab.path("job")).unwrap();
    for file in ["state.json", "state.json.spare", "private/ports.json", "private/etcd.pid"] {
        truncate(lab, file);
    }
    fs::remove_file(lab.lab_dir("default").join("private/kube-scheduler.pid")).unwrap();
    damage_the_journal(lab);
    for command in ["status", "up", "reset", "report"] {
        lab.run(&[command]).exits(3).says("state.json is damaged").says(WAY_OUT);
    }
    lab.run(&["teardown", "--forget"]).success().prints("is down");
    assert_eq!(servers(lab), []);
    assert!(!is_alive(job.trim()) && !lab.lab_dir("default").join("private").exists());
    lab.run(&["up", "--dry-run"]).success();
}

/// A `run` that has come to its endless wait.
fn waiting_run(sandbox: &Sandbox, kubeconfig: &str) -> Child {
    let mut run = sandbox.command(&["run", "--exercise", "endless", "--kubeconfig", kubeconfig]);
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(run.stderr.as_mut().unwrap()).lines().map_while(Result::ok);
    assert!(progress.any(|line| line.contains("configmap/never")));
    run
}

fn interrupt(mut run: Child) -> String {
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    let mut last_words = String::new();
    run.stderr.take().unwrap().read_to_string(&mut last_words).unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    last_words
}

#[test]
fn teardown_ends_what_interrupted_runs_left_and_names_the_other_labs() {
    let sandbox = Sandbox::with_local_lab(&["--lab", "kept"]);
    let kubeconfig = sandbox.run(&["kubeconfig", "--lab", "kept"]).success().stdout;
    let wait = "actions: [{wait: configmap/never, until: {path: .data, present: true}, timeout: 120}]";
    sandbox.write_exercise("endless", &[wait]);
    let [first, second] = [(); 2].map(|()| waiting_run(&sandbox, kubeconfig.trim()));
    assert!(interrupt(first).contains("The lab `run` is still up; `labctl teardown --lab run` ends it."));

    sandbox.run(&["teardown", "--lab", "default"]).success().prints("Nothing to do");
    sandbox.run(&["teardown", "--dry-run"]).success().prints("end the lab `run`,").omits("run-2");
    sandbox
        .run(&["teardown"])
        .success()
        .prints("The lab `run`, which an interrupted run left, is down.")
        .prints("The lab `kept` is still up")
        .prints("The lab `run-2` is in use")
        .omits("Nothing to do");
    interrupt(second);
    let ended = sandbox.run(&["teardown", "-o", "json"]).success().json();
    assert_eq!((&ended["also_ended"][0], &ended["still_up"][0]), (&"run-2".into(), &"kept".into()));
    assert_eq!(servers(&sandbox).len(), 4);
}

#[test]
fn an_oversized_dump_is_refused_unread() {
    let sandbox = Sandbox::new();
    fs::File::create(sandbox.path("huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    // Reading it would take more memory than this.
    for input in ["huge", "- < huge"] {
        let script = format!(r#"ulimit -d 500000 && exec "$0" claims -f {input}"#);
        let mut shell = sandbox.program("sh");
        Ran::of(shell.args(["-c", &script]).arg(crate::support::labctl()))
            .exits(2)
            .says("larger than the limit");
    }
}
