//! What `claims -f` says would bind, against what a real controller and scheduler bind.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    claims::{STATIC, eventually},
    support::Sandbox,
};

const GROUPS: usize = 90;
const SIZES: [&str; 5] = ["500Mi", "1G", "1Gi", "1024Mi", "2Gi"];
const MODES: [&[&str]; 5] = [
    &["ReadWriteOnce"],
    &["ReadWriteOnce"],
    &["ReadWriteMany"],
    &["ReadWriteOnce", "ReadOnlyMany"],
    &["ReadWriteOnce", "ReadWriteMany", "ReadOnlyMany"],
];

/// Each group has a class name of its own, so that the order in which claims arrive decides nothing.
#[derive(Default)]
struct Objects {
    supply: Vec<Value>,
    demand: Vec<Value>,
}

fn object(kind: &str, name: &str, rest: Value) -> Value {
    let version = if kind == "StorageClass" { "storage.k8s.io/v1" } else { "v1" };
    let mut object = json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}});
    object.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    object
}

fn shape(rng: &mut Rng, class: &str) -> Value {
    json!({
        "storageClassName": class,
        "accessModes": rng.choice(MODES),
        "volumeMode": if rng.u8(..10) == 0 { "Block" } else { "Filesystem" },
    })
}

fn volume(rng: &mut Rng, group: &str, name: &str) -> Value {
    let class = if rng.u8(..10) == 0 { "elsewhere" } else { group };
    let mut spec = shape(rng, class);
    spec["capacity"] = json!({"storage": rng.choice(SIZES)});
    spec["csi"] = json!({"driver": "none.example.com", "volumeHandle": name});
    match rng.u8(..12) {
        0 => spec["claimRef"] = json!({"namespace": "default", "name": "somebody"}),
        1 => spec["claimRef"] = json!({"namespace": "default", "name": format!("{group}-0")}),
        2 | 3 => {
            let node = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [rng.choice(["local-w1", "gone"])]});
            spec["nodeAffinity"] = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [node]}]}});
        }
        _ => {}
    }
    let mut volume = object("PersistentVolume", name, json!({"spec": spec}));
    volume["metadata"]["labels"] = json!({"tier": rng.choice(["hot", "cold"])});
    volume
}

impl Objects {
    fn add_group(&mut self, rng: &mut Rng, group: &str) {
        let binding = rng.choice([None, Some("Immediate"), Some("WaitForFirstConsumer")]).unwrap();
        let class =
            |mode| object("StorageClass", group, json!({"provisioner": STATIC, "volumeBindingMode": mode}));
        self.supply.extend(binding.map(class));
        for index in 0..rng.usize(..6) {
            self.supply.push(volume(rng, group, &format!("{group}-disk-{index}")));
        }
        let mut spec = shape(rng, group);
        spec["resources"] = json!({"requests": {"storage": rng.choice(SIZES)}});
        let mut rivals = 1;
        match rng.u8(..8) {
            0 => spec["selector"] = json!({"matchLabels": {"tier": "hot"}}),
            1 => {
                spec["selector"] =
                    json!({"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["hot"]}]})
            }
            2 => spec["volumeName"] = format!("{group}-disk-0").into(),
            3 | 4 => rivals = 2,
            _ => {}
        }
        for name in (0..rivals).map(|index| format!("{group}-{index}")) {
            self.demand.push(object("PersistentVolumeClaim", &name, json!({"spec": spec})));
            let pod = json!({"spec": {"containers": [{"name": "c", "image": "i"}],
                "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": name}}]}});
            self.demand.extend((binding == Some("WaitForFirstConsumer")).then(|| object("Pod", &name, pod)));
        }
    }
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

/// How many claims of each group are bound. Which of two equal rivals wins is a race.
fn by_group<'a>(names: impl Iterator<Item = &'a Value>) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for name in names {
        *counts.entry(name.as_str().unwrap().split('-').next().unwrap().to_owned()).or_default() += 1;
    }
    counts
}

#[test]
fn what_would_bind_is_what_binds() {
    let seed = std::env::var("LABCTL_TEST_SEED").map_or(2016, |seed| seed.parse().unwrap());
    let (mut rng, mut objects) = (Rng::with_seed(seed), Objects::default());
    (0..GROUPS).for_each(|group| objects.add_group(&mut rng, &format!("g{group}")));
    let lab = Sandbox::with_local_lab(&[]);
    let files = [("supply.json", &objects.supply), ("demand.json", &objects.demand)]
        .map(|(name, it)| lab.write(name, list(it)));

    let said = lab
        .run(&["claims", "-f", &files[0], "-f", &files[1], "--lab", "default", "-o", "json"])
        .success()
        .json();
    let said = said["claims"].as_array().unwrap();
    assert!(said.iter().all(|row| row["would_bind"].is_boolean()), "{said:#?}");
    let foreseen = by_group(said.iter().filter(|row| row["would_bind"] == true).map(|row| &row["name"]));
    assert!(
        (GROUPS / 5..GROUPS * 4 / 5).contains(&foreseen.len()),
        "the sample is one-sided: {}",
        foreseen.len()
    );

    lab.kubectl(&["create", "--validate=false", "-f", &files[0]]).success();
    eventually(|| {
        Some(lab.kubectl(&["get", "pv"]).stdout).filter(|it| it.contains("Pending")).map_or(Ok(()), Err)
    });
    lab.kubectl(&["create", "--validate=false", "-f", &files[1]]).success();
    let agrees = || {
        let claims = lab.kubectl(&["get", "pvc", "-o", "json"]).success().json();
        let bound = claims["items"].as_array().unwrap().iter().filter(|it| it["status"]["phase"] == "Bound");
        let bound = by_group(bound.map(|claim| &claim["metadata"]["name"]));
        let group_of = |row: &Value| row["class"].as_str().unwrap().to_owned();
        let wrong = said.iter().filter(|row| bound.get(&group_of(row)) != foreseen.get(&group_of(row)));
        let wrong: Vec<String> = wrong.map(|row| format!("{}: {}", row["name"], row["why"])).collect();
        if wrong.is_empty() { Ok(()) } else { Err(format!("with seed {seed}: {wrong:#?}")) }
    };
    eventually(agrees);
    // Some more rounds of the controller's, in which nothing else may bind.
    std::thread::sleep(std::time::Duration::from_secs(3));
    agrees().unwrap();
}
