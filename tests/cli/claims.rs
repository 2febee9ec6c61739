//! `labctl claims` against one real cluster. Its stages share that cluster, so they run in order.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{
    claims_access, claims_dump, claims_origin, claims_reasons,
    support::{Ran, Sandbox},
};

pub const BETA: &str = "volume.beta.kubernetes.io/storage-class";
pub const ALPHA: &str = "volume.alpha.kubernetes.io/storage-class";
pub const STATIC: &str = "kubernetes.io/no-provisioner";

#[test]
fn explains_the_claims_of_a_real_cluster() {
    let world = World(Sandbox::with_local_lab(&[]));
    world.run(&["claims"]).success().says("no claims in namespace default");
    // Before any class is the default, which would change the claims that have none.
    claims_reasons::check(&world);
    claims_origin::check(&world);
    claims_dump::check(&world);
    claims_access::check(&world);
}

#[test]
fn with_no_cluster_it_says_where_it_looked() {
    let sandbox = Sandbox::new();
    sandbox.run(&["claims"]).exits(2).says("the usual kubeconfig").says("labctl up");
    sandbox.run(&["claims", "--lab", "absent"]).exits(3).says("there is no lab named `absent`");
    sandbox.run(&["claims", "--lab", "default"]).exits(3).says("there is no lab yet");
    sandbox.run(&["claims", "--kubeconfig", "absent.yaml"]).exits(2).says("absent.yaml");
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.run(&["claims", "-A", "-n", "a"]).exits(2).says("cannot be used with");
}

pub struct World(Sandbox);

impl std::ops::Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl World {
    /// Runs `kubectl VERB -f` on the objects.
    pub fn send(&self, verb: &[&str], objects: &[Value]) {
        self.kubectl_file(verb, &json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    }

    pub fn create(&self, objects: &[Value]) {
        self.send(&["create"], objects);
    }

    /// Runs a kubectl command whose words hold no spaces.
    pub fn ctl(&self, command: &str) -> String {
        self.kubectl(&command.split(' ').collect::<Vec<_>>()).success().stdout
    }

    pub fn patch(&self, target: &str, patch: Value) {
        let patch = patch.to_string();
        let words: Vec<&str> =
            ["patch", "--type=merge", "-p", &patch].into_iter().chain(target.split(' ')).collect();
        self.kubectl(&words).success();
    }

    /// Waits for the controllers to bring the claim's row to these values.
    #[track_caller]
    pub fn settles(&self, name: &str, expected: Value) {
        eventually(|| {
            let row = row(&self.run(&["claims", "-A", "-o", "json"]).success().json(), name);
            if has(&row, &expected) { Ok(()) } else { Err(format!("{name} should have {expected}: {row:#}")) }
        });
    }

    #[track_caller]
    pub fn explain(&self, name: &str) -> Ran {
        self.run(&["claims", name, "-A"]).success()
    }
}

#[track_caller]
pub fn eventually(mut check: impl FnMut() -> Result<(), String>) {
    let deadline = Instant::now() + Duration::from_secs(90);
    while let Err(complaint) = check() {
        assert!(Instant::now() < deadline, "{complaint}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// The claim's row in a JSON document, or null.
pub fn row(document: &Value, name: &str) -> Value {
    document["claims"].as_array().unwrap().iter().find(|row| row["name"] == name).cloned().unwrap_or_default()
}

fn has(row: &Value, expected: &Value) -> bool {
    expected.as_object().unwrap().iter().all(|(key, value)| row.get(key) == Some(value))
}

#[track_caller]
pub fn assert_row(document: &Value, name: &str, expected: Value) {
    let row = row(document, name);
    assert!(has(&row, &expected), "{name} should have {expected}: {row:#}");
}

fn merged(mut base: Value, extra: Value) -> Value {
    base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    base
}

pub fn claim_spec(extra: Value) -> Value {
    merged(json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}), extra)
}

pub fn claim(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": claim_spec(spec)})
}

pub fn claim_of(name: &str, class: &str) -> Value {
    claim(name, json!({"storageClassName": class}))
}

pub fn annotated(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = value.into();
    object
}

pub fn class(name: &str, provisioner: &str, binding: &str) -> Value {
    json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name},
           "provisioner": provisioner, "volumeBindingMode": binding})
}

pub fn volume(name: &str, class: &str, spec: Value) -> Value {
    let base = json!({"storageClassName": class, "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
                      "csi": {"driver": "static.example.com", "volumeHandle": name}});
    json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": merged(base, spec)})
}

pub fn pod(name: &str, spec: Value) -> Value {
    let base = json!({"containers": [{"name": "main", "image": "busybox"}]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": merged(base, spec)})
}

/// A pod named `CLAIM-user` that mounts the claim.
pub fn user_of(claim: &str, spec: Value) -> Value {
    let volumes = json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]});
    pod(&format!("{claim}-user"), merged(volumes, spec))
}
