//! What several tests assert about a lab and its guests.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use regex::Regex;

use crate::rig::{Rig, eventually, on, run_dir};

/// The table that the exercise ends with, on a release that defaults old claims too.
#[track_caller]
pub fn assert_final_table(document: &serde_json::Value) {
    let row = |claim: &serde_json::Value| {
        ["name", "phase", "class", "origin", "reason"]
            .map(|key| claim[key].as_str().unwrap_or("-"))
            .join(", ")
    };
    let rows: BTreeSet<String> = document["claims"].as_array().unwrap().iter().map(row).collect();
    let expected = [
        "claim-alpha, Pending, local-storage, none, waiting-for-consumer",
        "claim-beta, Pending, fast, annotation, waiting-for-provisioner",
        "claim-both, Pending, fast, annotation, waiting-for-provisioner",
        "claim-defaulted, Pending, local-storage, admission field, waiting-for-consumer",
        "local-claim, Bound, local-storage, user field, -",
    ];
    assert_eq!(Vec::from_iter(rows), expected);
    let predictions = document["predictions"].as_array().unwrap();
    for id in ["pod-runs", "default-plugin-not-listed"] {
        let found = predictions.iter().find(|prediction| prediction["id"] == id).unwrap();
        assert_eq!(found["verdict"], "held", "{found}");
    }
}

/// A pod on `from` fetches a page from a pod on `to`, by its address and by its service's name.
#[track_caller]
pub fn assert_pods_reach_across(control_plane: &str, from: &str, to: &str) {
    let script = format!(
        r#"name=t$RANDOM
        run() {{
            kubectl run $1 --image=busybox --image-pull-policy=IfNotPresent --port=80 --labels=app=$1,test=$name \
                --overrides='{{"spec":{{"nodeName":"'$2'","terminationGracePeriodSeconds":0}}}}' -- sh -c "$3"
        }}
        {{
            run $name {to} 'echo hello >/tmp/index.html; httpd -f -h /tmp'
            run $name-client {from} 'sleep 600'
            kubectl expose pod $name
            kubectl wait pod --selector=test=$name --for=condition=Ready --timeout=180s
        }} >&2
        fetch='for try in $(seq 30); do timeout 3 wget -qO- http://$0/ && exit; sleep 0.3; done; exit 1'
        kubectl exec $name-client -- sh -c "$fetch" $(kubectl get pod $name -o jsonpath={{.status.podIP}})
        kubectl exec $name-client -- sh -c "$fetch" $name.default.svc.cluster.local
        kubectl delete pod,service --selector=test=$name --wait=false >&2"#
    );
    assert_eq!(on(control_plane, &script), "hello\nhello");
}

/// Everything on a guest that `up` changes and `teardown` promises to undo.
pub fn settings_of(guest: &str) -> String {
    on(
        guest,
        r"find /etc /usr/local /run /var/lib/etcd /var/lib/kubelet /var/lib/labctl* /home /root ! -type d \
            \( -path '*labctl*' -o -path '/etc/kubernetes/*' -o -path '/etc/cni/*' -o -path '/var/lib/*' \
               -o -path '/usr/local/*' -o -path '*/.kube/*' \) \
            ! -path '*/.kube/cache/*' ! -name labctl.lock ! -name .kubelet-keep 2>/dev/null | sort
        ip -4 route
        ls /sys/class/net
        sysctl net.ipv4.ip_forward net.bridge.bridge-nf-call-iptables
        { iptables-save; ip6tables-save; } 2>/dev/null | grep -E '^(-A|:\S+ -)' | sed 's/ \[.*//' || true
        ps -eo comm= | grep -E '^(kube|etcd|coredns|pause|containerd-shim|sleep)' || true",
    )
}

/// No ssh process, socket or credential of the lab is left on this computer.
#[track_caller]
pub fn assert_nothing_left_here(rig: &Rig) {
    let id = rig.lab_id();
    eventually("the lab's ssh processes to end", || {
        !command_lines().iter().any(|line| line.starts_with("ssh ") || line.starts_with("ssh: "))
    });
    assert!(!Path::new("/tmp/labctl-0").join(id).exists());
    assert!(!rig.sandbox.lab_dir("default").join("private").exists());
    assert_no_credential_is_stored(rig);
}

#[track_caller]
pub fn assert_no_credential_is_stored(rig: &Rig) {
    let lab = rig.sandbox.lab_dir("default");
    let files: Vec<PathBuf> =
        entries(&lab).chain(entries(&lab.join("logs"))).filter(|path| path.is_file()).collect();
    assert!(files.iter().any(|file| file.ends_with("journal.jsonl")));
    for file in files {
        assert_no_credential(&file.display().to_string(), &fs::read_to_string(&file).unwrap());
    }
}

/// Looks for a join token, whole or as its Secret holds it, and for a private key, plain or in base64.
#[track_caller]
pub fn assert_no_credential(place: &str, text: &str) {
    let shapes = [
        r"(?-u)\b[a-z0-9]{6}\.[a-z0-9]{16}\b",
        r#"token-secret\\*": *\\*"[[:alnum:]]"#,
        "PRIVATE KEY-----",
        "LS0tLS1CRUdJTiB(SU0EgUFJJVkFURS|FQyBQUklWQVRF|QUklWQVRF)",
    ];
    let found = Regex::new(&shapes.join("|")).unwrap().find(text).map(|found| found.as_str());
    assert_eq!(found, None, "{place} holds a credential");
}

/// Runs `work`, and returns with its result the command lines seen meanwhile, here and in the guests.
pub fn watching_processes<T>(work: impl FnOnce() -> T) -> (T, String) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut seen = BTreeSet::new();
            while !done.load(Ordering::Relaxed) {
                seen.extend(command_lines());
                thread::sleep(Duration::from_millis(50));
            }
            Vec::from_iter(seen).join("\n")
        });
        let result = {
            let _stop = Stop(&done);
            work()
        };
        (result, watcher.join().unwrap())
    })
}

/// Of the processes in this run of the rig, which are told by their cgroup.
fn command_lines() -> Vec<String> {
    let run = run_dir().file_name().unwrap().to_str().unwrap().to_owned();
    let ours = |process: &PathBuf| {
        fs::read_to_string(process.join("cgroup")).is_ok_and(|groups| groups.contains(&run))
    };
    let lines =
        entries(Path::new("/proc")).filter(ours).filter_map(|process| fs::read(process.join("cmdline")).ok());
    lines.map(|line| String::from_utf8_lossy(&line).replace('\0', " ")).collect()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
