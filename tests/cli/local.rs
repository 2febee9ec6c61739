//! The local provider: what its cluster can do, and who can reach it.

mod deletion;
mod downloads;
mod faults;
mod upstream;

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, skip};

const PROGRAMS: [&str; 4] = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

const READS_METRICS: &str = "actions: [{metrics: scheduler, name: go_goroutines}, {metrics: controller-manager, name: go_goroutines}]";

const STORAGE: &str = "
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: late}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: volume}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  storageClassName: late
  csi: {driver: none, volumeHandle: none}
";

const WORKLOADS: &str = "
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: set}
spec:
  serviceName: set
  selector: {matchLabels: {app: set}}
  template:
    metadata: {labels: {app: set}}
    spec: {containers: [{name: c, image: i}], terminationGracePeriodSeconds: 0}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], storageClassName: late, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: brief}
spec:
  containers: [{name: c, image: i}]
  volumes:
  - name: scratch
    ephemeral:
      volumeClaimTemplate:
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
";

/// The pids of the live servers that were given a file in the sandbox, by program.
pub fn servers(sandbox: &Sandbox) -> Vec<(String, i32)> {
    let root = sandbox.path("");
    let server = |entry: fs::DirEntry| {
        let command = fs::read_to_string(entry.path().join("cmdline")).ok()?;
        let mut names = command.split('\0').filter_map(|word| word.rsplit('/').next());
        let program =
            names.find(|name| PROGRAMS.contains(name) && command.contains(root.to_str().unwrap()))?;
        Some((program.to_owned(), entry.file_name().to_str()?.parse().ok()?))
    };
    let mut servers: Vec<_> = fs::read_dir("/proc").unwrap().flatten().filter_map(server).collect();
    servers.sort();
    servers
}

#[track_caller]
fn pid_of(sandbox: &Sandbox, program: &str) -> i32 {
    let servers = servers(sandbox);
    assert_eq!(servers.iter().map(|(name, _)| name).collect::<Vec<_>>(), PROGRAMS);
    servers.iter().find(|(name, _)| name == program).unwrap().1
}

/// The TCP ports that a process listens on, which must all be on loopback.
fn ports_of(pid: i32) -> Vec<u16> {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    let open: Vec<PathBuf> = files.filter_map(|file| file.path().read_link().ok()).collect();
    let table =
        ["tcp", "tcp6"].map(|name| fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default());
    let rows =
        table.iter().flat_map(|text| text.lines()).map(|row| row.split_whitespace().collect::<Vec<_>>());
    let listening =
        rows.filter(|row| row[3] == "0A" && open.contains(&format!("socket:[{}]", row[9]).into()));
    let port =
        |row: Vec<&str>| u16::from_str_radix(row[1].strip_prefix("0100007F:").expect(row[1]), 16).unwrap();
    let mut ports: Vec<u16> = listening.map(port).collect();
    ports.sort();
    ports.dedup();
    ports
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(90), "never came true: {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

fn downloaded(sandbox: &Sandbox, release: &str) -> PathBuf {
    let download = sandbox.run(&["download", "--kubernetes", release, "-o", "json"]).success().json();
    download["releases"][0]["path"].as_str().unwrap().into()
}

/// Runs a kubectl command whose words hold no space.
fn kubectl(sandbox: &Sandbox, words: &str) -> Ran {
    sandbox.kubectl(&words.split(' ').collect::<Vec<_>>())
}

fn object(sandbox: &Sandbox, name: &str) -> Value {
    let found = kubectl(sandbox, &format!("get {name} -o json --show-managed-fields --ignore-not-found"));
    serde_json::from_str(&found.success().stdout).unwrap_or_default()
}

fn assert_controllers_work(sandbox: &Sandbox) {
    sandbox.kubectl_file(&["create"], STORAGE);
    // The scheduler can miss a volume that turns Available as it places a pod.
    eventually("the volume is Available", || object(sandbox, "pv/volume")["status"]["phase"] == "Available");
    sandbox.kubectl_file(&["create"], WORKLOADS);
    eventually("the set's pod is placed", || object(sandbox, "pod/set-0")["spec"]["nodeName"] == "local-w1");
    let volume = object(sandbox, "pv/volume");
    let managers = volume["metadata"]["managedFields"].as_array().unwrap();
    for stock in ["kube-scheduler", "kube-controller-manager"] {
        assert!(managers.iter().any(|entry| entry["manager"] == stock), "{volume:#}");
    }
    eventually("the ephemeral claim is made", || !object(sandbox, "pvc/brief-scratch").is_null());

    kubectl(sandbox, "delete pv/volume pvc/data-set-0 --wait=false").success();
    assert!(!object(sandbox, "pvc/data-set-0").is_null(), "a claim in use is protected");
    kubectl(sandbox, "delete statefulset/set pod/brief").success();
    eventually("all is collected", || {
        object(sandbox, "pods,pvc,pv")["items"].as_array().is_none_or(Vec::is_empty)
    });
}

fn assert_only_the_keys_open_it(sandbox: &Sandbox, metrics_ports: usize) {
    let keys = sandbox.lab_dir("default").join("private/pki");
    let status = |port: u16, path: &str, holder: Option<&str>| {
        let mut curl = sandbox.program("curl");
        curl.args([
            "-sk",
            "--http1.1",
            "--noproxy",
            "*",
            "-m",
            "60",
            "-o",
            "/dev/null",
            "-w",
            "%{http_code}",
        ]);
        if let Some(holder) = holder {
            curl.arg("--cert").arg(keys.join(format!("{holder}.crt")));
            curl.arg("--key").arg(keys.join(format!("{holder}.key")));
        }
        Ran::of(curl.arg(format!("https://127.0.0.1:{port}{path}"))).stdout
    };
    let [etcd, api, controllers, scheduler] = PROGRAMS.map(|program| ports_of(pid_of(sandbox, program)));
    assert_eq!(
        [etcd.len(), api.len(), controllers.len(), scheduler.len()],
        [2, 1, metrics_ports, metrics_ports]
    );
    for port in etcd {
        let holders = [None, Some("kubernetes-admin"), Some("kube-apiserver-etcd-client")];
        assert_eq!(holders.map(|holder| status(port, "/version", holder)), ["000", "000", "200"]);
    }
    let holders = [None, Some("kubernetes-admin")];
    assert_eq!(holders.map(|holder| status(api[0], "/version", holder)), ["401", "200"]);
    for port in controllers.into_iter().chain(scheduler) {
        assert_eq!(holders.map(|holder| status(port, "/metrics", holder)), ["403", "200"]);
    }
}

fn assert_private(path: &Path) {
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    // etcd's own files lie in a folder that is private.
    if !path.ends_with("etcd") {
        path.read_dir().into_iter().flatten().for_each(|entry| assert_private(&entry.unwrap().path()));
    }
}

#[track_caller]
fn assert_teardown_leaves_nothing(sandbox: &Sandbox) {
    sandbox.run(&["teardown"]).success();
    assert_eq!(servers(sandbox), []);
    assert!(!sandbox.lab_dir("default").join("private").exists());
}

#[test]
fn four_releases_start_at_once_and_each_is_a_whole_closed_control_plane() {
    let sandboxes = ["1.21", "1.22", "1.25", "1.29"].map(|release| (release, Sandbox::new()));
    sandboxes[0].1.run(&["download", "--kubernetes", "1.21,1.22,1.25,1.29,1.34"]).success();
    thread::scope(|scope| {
        for (release, sandbox) in &sandboxes {
            scope.spawn(move || {
                sandbox.run(&["up", "--offline", "--kubernetes", release]).success();
                kubectl(sandbox, "get --raw /version").success().prints(&format!("\"v{release}."));
                assert_controllers_work(sandbox);
                assert_only_the_keys_open_it(sandbox, 0);
                sandbox.switch_to("counted", &[READS_METRICS]);
                assert_only_the_keys_open_it(sandbox, 1);
                assert_teardown_leaves_nothing(sandbox);
            });
        }
    });
}

#[test]
fn the_default_lab_is_ready_closed_and_harmless() {
    let sandbox = Sandbox::with_local_lab(&[]);
    kubectl(&sandbox, "get serviceaccount default").success();
    assert_eq!(object(&sandbox, "pods,pv -A")["items"].as_array().map_or(0, Vec::len), 0, "a probe was left");
    let taints = json!([{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]);
    assert_eq!(object(&sandbox, "node/local-cp")["spec"]["taints"], taints);
    kubectl(&sandbox, "get nodes")
        .success()
        .prints("local-cp Ready control-plane")
        .prints("local-w1 Ready <none>");
    assert_controllers_work(&sandbox);
    assert_only_the_keys_open_it(&sandbox, 0);
    sandbox.switch_to("counted", &[READS_METRICS]);
    assert_only_the_keys_open_it(&sandbox, 1);
    assert_private(&sandbox.lab_dir("default").join("private"));
    assert_a_token_has_only_its_role(&sandbox);
    assert_a_host_path_is_not_deleted(&sandbox);

    let before = servers(&sandbox);
    kubectl(&sandbox, "taint node local-w1 mine:NoSchedule").success();
    sandbox.run(&["up"]).success();
    assert_eq!(servers(&sandbox), before);
    assert_eq!(object(&sandbox, "node/local-w1")["spec"]["taints"][0]["key"], "mine");
    sandbox.run(&["teardown", "--dry-run"]).success().prints("stop etcd");
    assert_eq!(servers(&sandbox), before);

    assert_teardown_leaves_nothing(&sandbox);
    assert!(sandbox.lab_dir("default").join("logs/kube-apiserver.log").exists());
}

fn assert_a_token_has_only_its_role(sandbox: &Sandbox) {
    kubectl(sandbox, "create role reader --verb=list --resource=pods").success();
    kubectl(sandbox, "create rolebinding reader --role=reader --serviceaccount=default:default").success();
    let token = kubectl(sandbox, "create token default").success().stdout;
    let copy = sandbox.write("reader.kubeconfig", fs::read(sandbox.kubeconfig()).unwrap());
    let reader = |words: &str| kubectl(sandbox, &format!("--kubeconfig={copy} {words}"));
    reader(&format!("config set-credentials reader --token={}", token.trim())).success();
    reader("--user=reader get pods").success();
    reader("--user=reader get secrets").exits(1).says("Forbidden");
}

fn assert_a_host_path_is_not_deleted(sandbox: &Sandbox) {
    let security_modules = fs::read_to_string("/sys/kernel/security/lsm");
    if security_modules.is_ok_and(|modules| !modules.contains("landlock")) {
        return skip("this kernel has no Landlock, so hostPath volumes are not fenced");
    }
    // The controller deletes only paths with /tmp/ in them.
    let file = sandbox.write("tmp/data/precious", "");
    let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "released"}, "spec": {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "hostPath": {"path": sandbox.path("tmp/data")},
        "persistentVolumeReclaimPolicy": "Delete",
        "claimRef": {"namespace": "default", "name": "gone", "uid": "gone"},
    }});
    sandbox.kubectl_file(&["create"], &volume.to_string());
    eventually("the volume is reclaimed or fails", || {
        let volume = object(sandbox, "pv/released");
        volume.is_null() || volume["status"]["phase"] == "Failed"
    });
    assert!(Path::new(&file).exists());
}

#[test]
fn a_topology_s_settings_apply_in_a_long_odd_path_and_a_hostile_environment() {
    let sandbox = Sandbox::new();
    let state = sandbox.path(&format!("it's a, $(long) {0}/{0}", "x".repeat(200)));
    fs::create_dir_all(&state).unwrap();
    symlink(&state, sandbox.path("state")).unwrap();
    let topology = sandbox.write(
        "one.yaml",
        "version: 1\nname: one\nprovider: local\nnodes: [{name: only, role: control-plane}]\n\
         api-server-args: {service-cluster-ip-range: 10.77.0.0/24}\nfeature-gates: {ImageVolume: true}\n",
    );
    let mut up = sandbox.command(&["up", "--offline", "--topology", &topology, "--bin-dir"]);
    up.arg(downloaded(&sandbox, "1.34")).env("LABCTL_STATE_DIR", &state);
    Ran::of(up.env("ETCD_DATA_DIR", sandbox.path("other")).env("HTTPS_PROXY", "http://127.0.0.1:1"))
        .success();

    assert_eq!(object(&sandbox, "node/only")["spec"]["taints"], Value::Null);
    eventually("the range applies", || {
        object(&sandbox, "service/kubernetes")["spec"]["clusterIP"] == "10.77.0.1"
    });
    kubectl(&sandbox, "get --raw /metrics").success().prints(r#"{name="ImageVolume",stage="BETA"} 1"#);
    assert_teardown_leaves_nothing(&sandbox);
}
