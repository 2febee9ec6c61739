//! Whatever befalls a local lab, the same command finishes the job.

use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{PermissionsExt, symlink},
        process::CommandExt,
    },
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{
    PROGRAMS, assert_teardown_leaves_nothing, downloaded, eventually, kubectl, object, pid_of, ports_of,
    servers, skip,
};
use crate::support::{Ran, Sandbox, kills};

fn crash(sandbox: &Sandbox, programs: &[&str]) {
    let doomed = || servers(sandbox).into_iter().filter(|(name, _)| programs.contains(&name.as_str()));
    doomed().for_each(|(_, pid)| kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap());
    // A dying process loses its command line before it lets go of its files.
    let is_unlocked = |program: &&str| {
        let pid_file = sandbox.lab_dir("default").join(format!("private/{program}.pid"));
        fs::File::open(pid_file).unwrap().try_lock_shared().is_ok()
    };
    eventually("the processes end", || programs.iter().all(is_unlocked));
}

/// Signals the command's whole group, as a terminal does, once `moment` returns.
/// Returns whether the signal landed.
fn interrupt(sandbox: &Sandbox, arguments: &[&str], signal: Signal, moment: impl FnOnce()) -> bool {
    let mut command = sandbox.command(arguments);
    let mut child = command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    moment();
    if signal == Signal::INT {
        kills::await_listening(&child);
    }
    kill_process_group(Pid::from_child(&child), signal).unwrap();
    kills::landed(signal, child.wait().unwrap())
}

/// A `--bin-dir` of the real servers, in which `program` is a script. It finds the real one in `$real`.
fn bin_dir_with_script(sandbox: &Sandbox, program: &str, script: &str) -> String {
    let real = downloaded(sandbox, "1.34");
    let path = sandbox.write(
        &format!("bin/{program}"),
        format!("#!/bin/sh\nreal='{}/{program}'\n{script}\n", real.display()),
    );
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    for other in PROGRAMS[1..].iter().filter(|other| **other != program) {
        symlink(real.join(other), sandbox.path("bin").join(other)).unwrap();
    }
    sandbox.path("bin").to_str().unwrap().to_owned()
}

#[test]
fn up_and_teardown_survive_being_killed_at_any_moment() {
    let mut random = kills::seeded(2016);
    let sandbox = Sandbox::new();
    downloaded(&sandbox, "1.34");
    let pause = |millis| thread::sleep(Duration::from_millis(millis));
    for signal in [Signal::KILL, Signal::INT] {
        // Before any process, then around the start of each, the last of which is followed by the probes.
        interrupt(&sandbox, &["up"], signal, || pause(random.u64(0..60)));
        let mut landed = 0;
        for (program, spread) in [("etcd", 3), ("kube-apiserver", 3), ("kube-scheduler", 2000)]
            .into_iter()
            .chain([("kube-controller-manager", 300); 3])
        {
            let pid_file = sandbox.lab_dir("default").join(format!("private/{program}.pid"));
            landed += usize::from(interrupt(&sandbox, &["up"], signal, || {
                eventually(&format!("{program} is started"), || pid_file.exists());
                pause(random.u64(0..spread));
            }));
        }
        assert!(landed >= 2, "{signal:?} cut `up` short only {landed} times");
        let survivor = pid_of(&sandbox, "etcd");
        sandbox.run(&["up"]).success();
        assert_eq!(pid_of(&sandbox, "etcd"), survivor);
        assert_eq!(object(&sandbox, "node/local-w1")["spec"]["taints"], serde_json::Value::Null);
        kubectl(&sandbox, "get pods,pv -A").success().omits("labctl-probe");
        // On a busy machine a teardown can be over before its signal is sent.
        let mut cuts_teardown_short = || {
            sandbox.run(&["up"]).success();
            [1, 60, 60, 60, 60]
                .map(|spread| interrupt(&sandbox, &["teardown"], signal, || pause(random.u64(0..spread))))
                .contains(&true)
        };
        assert!((0..10).any(|_| cuts_teardown_short()), "{signal:?} never cut `teardown` short");
        assert_teardown_leaves_nothing(&sandbox);

        interrupt(&sandbox, &["up"], signal, || pause(random.u64(50..400)));
        interrupt(&sandbox, &["up"], signal, || {
            eventually("a process starts", || !servers(&sandbox).is_empty())
        });
        assert_teardown_leaves_nothing(&sandbox);
    }
}

#[test]
fn up_restarts_what_died_and_keeps_the_data() {
    let sandbox = Sandbox::with_local_lab(&[]);
    kubectl(&sandbox, "create configmap kept").success();

    let api_server = pid_of(&sandbox, "kube-apiserver");
    crash(&sandbox, &["kube-scheduler"]);
    sandbox.run(&["kubeconfig"]).exits(3).says("kube-scheduler is not running").says("`labctl up` restarts");
    sandbox.run(&["up"]).success().says("starting kube-scheduler");
    assert_eq!(pid_of(&sandbox, "kube-apiserver"), api_server);

    // After a restart of the computer, other programs have the pids and the ports.
    let ports = [pid_of(&sandbox, "etcd"), api_server].map(ports_of).concat();
    crash(&sandbox, &PROGRAMS);
    let _squatters: Vec<_> = ports.iter().map(|port| TcpListener::bind(("127.0.0.1", *port))).collect();
    let mut bystander = Command::new("cat").stdin(Stdio::piped()).process_group(0).spawn().unwrap();
    let reuse_pids = || {
        for program in PROGRAMS {
            sandbox
                .write(&format!("state/labs/default/private/{program}.pid"), format!("{}\n", bystander.id()));
        }
    };
    reuse_pids();
    sandbox.run(&["up"]).success();
    kubectl(&sandbox, "get configmap kept").success();
    assert!(!ports.contains(&ports_of(pid_of(&sandbox, "kube-apiserver"))[0]));

    crash(&sandbox, &PROGRAMS);
    reuse_pids();
    assert_teardown_leaves_nothing(&sandbox);
    assert!(bystander.wait().unwrap().success(), "a process that was not labctl's was signalled");
}

#[test]
fn a_port_that_is_taken_at_the_last_moment_is_replaced() {
    let sandbox = Sandbox::new();
    let (asked, taken) = (sandbox.path("asked"), sandbox.path("taken"));
    let script = format!(
        "for word; do case $word in --secure-port=*)\n  echo \"${{word#*=}}\" > '{}'\n  \
         until [ -e '{}' ]; do sleep 0.05; done\nesac; done\nexec \"$real\" \"$@\"",
        asked.display(),
        taken.display()
    );
    let bin_dir = bin_dir_with_script(&sandbox, "kube-apiserver", &script);
    thread::scope(|scope| {
        let up = scope.spawn(|| sandbox.run(&["up", "--bin-dir", &bin_dir]));
        let port = || fs::read_to_string(&asked).ok()?.trim().parse::<u16>().ok();
        eventually("the API server is given a port", || port().is_some());
        let _squatter = TcpListener::bind(("127.0.0.1", port().unwrap()));
        fs::write(&taken, "").unwrap();
        up.join().unwrap().success().says("another program took a port");
    });
    assert_teardown_leaves_nothing(&sandbox);
}

/// Runs an `up` that must leave no process.
fn up_with_argument(argument: &str) -> Ran {
    let sandbox = Sandbox::new();
    let head = "version: 1\nname: t\nprovider: local\nnodes: [{name: n, role: control-plane}]";
    let topology = sandbox.write("t.yaml", format!("{head}\napi-server-args: {{{argument}}}\n"));
    let ran = sandbox.run(&["up", "--topology", &topology]);
    assert_eq!(servers(&sandbox), []);
    ran
}

#[test]
fn a_server_that_exits_is_reported_with_its_log_and_leaves_no_process() {
    up_with_argument("no-such-flag: 1")
        .exits(3)
        .says("kube-apiserver stopped (exit status: 1)")
        .says("unknown flag: --no-such-flag")
        .says("logs/kube-apiserver.log");
}

#[test]
fn an_argument_that_the_provider_sets_is_refused() {
    up_with_argument("secure-port: 6443")
        .exits(2)
        .says("t.yaml:5: the local provider sets `secure-port` itself");
}

#[test]
fn a_bin_dir_that_lacks_a_program_is_refused() {
    let sandbox = Sandbox::new();
    let bin_dir = bin_dir_with_script(&sandbox, "kube-apiserver", "echo hello");
    sandbox.run(&["up", "--bin-dir", &bin_dir]).exits(3).says("names no Kubernetes release").says("hello");
    fs::remove_file(sandbox.path("bin/kube-scheduler")).unwrap();
    sandbox.run(&["up", "--bin-dir", &bin_dir]).exits(2).says("bin lacks kube-scheduler");
}

#[test]
fn a_full_disk_is_named_and_the_same_command_works_once_there_is_room() {
    if !Command::new("unshare").args(["-Urm", "true"]).status().is_ok_and(|status| status.success()) {
        return skip("a small disk needs `unshare -Urm`, which is not allowed here");
    }
    let sandbox = Sandbox::new();
    downloaded(&sandbox, "1.34");
    let script = r#"
        mkdir state && mount -t tmpfs -o size=10m none state || exit
        "$0" up; echo "cramped: $?"
        mount -o remount,size=400m state
        "$0" up; echo "roomy: $?"
        cat /dev/zero > state/filler
        "$0" teardown; echo "teardown: $?"
    "#;
    let mut unshare = sandbox.program("unshare");
    Ran::of(unshare.args(["-Urm", "sh", "-c", script, env!("CARGO_BIN_EXE_labctl")]))
        .prints("cramped: 3")
        .says("MB free: make room, or point LABCTL_STATE_DIR at another")
        .prints("roomy: 0")
        .prints("teardown: 0");
    assert_eq!(servers(&sandbox), []);
}
