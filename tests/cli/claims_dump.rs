//! `claims -f`: what kubectl saved gives the same answer as the cluster, however it was saved.

use std::fs::File;

use serde_json::{Value, json};

use crate::{
    claims::{World, assert_row, claim_of, eventually},
    support::{Ran, Sandbox},
};

const EVERYTHING: &str = "get pvc,pv,sc,pod,events,csidrivers,nodes,sts,quota -A --show-managed-fields -o";

fn read(sandbox: &Sandbox, dump: impl AsRef<[u8]>) -> Ran {
    sandbox.write("dump", dump);
    sandbox.run(&["claims", "-f", "dump", "-o", "json"])
}

pub fn check(world: &World) {
    let live = || world.run(&["claims", "-A", "-o", "json"]).success().json();
    let mut yaml = String::new();
    eventually(|| {
        yaml = world.ctl(&format!("{EVERYTHING} yaml"));
        let (saved, live) = (read(world, &yaml).success().json(), live());
        if saved == live { Ok(()) } else { Err(format!("saved: {saved:#}\nlive: {live:#}")) }
    });
    every_form_reads_alike(world, &yaml, &live());
    what_is_missing_is_unknown(world);
}

fn every_form_reads_alike(world: &World, yaml: &str, expected: &Value) {
    let json = world.ctl(&format!("{EVERYTHING} json"));
    let list: Value = serde_json::from_str(&json).unwrap();
    let items: Vec<String> = list["items"].as_array().unwrap().iter().map(Value::to_string).collect();
    let powershell = |text: &str| -> Vec<u8> {
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let forms: [(&str, Vec<u8>); 9] = [
        ("JSON", json.clone().into()),
        ("flow-style YAML", format!("---\n{json}").into()),
        ("UTF-16 YAML", powershell(yaml)),
        ("UTF-16 JSON", powershell(&json)),
        ("BOM and CRLF", format!("\u{feff}{}", yaml.replace('\n', "\r\n")).into()),
        ("empty documents", format!("---\n# nothing\n---\n{yaml}---\n").into()),
        ("a document each", format!("---\n{}", items.join("\n---\n")).into()),
        ("an array", list["items"].to_string().into()),
        ("saved twice", json.repeat(2).into()),
    ];
    for (form, dump) in forms {
        assert_eq!(&read(world, dump).success().json(), expected, "{form}");
    }
    let mut piped = world.command(&["claims", "migrated", "-f", "-"]);
    piped.stdin(File::open(world.write("dump", yaml)).unwrap());
    Ran::of(&mut piped).success().prints("No CSIDriver pd.csi.storage.gke.io").prints("ExternalProvisioning");

    read(world, &yaml[..yaml.rfind("\n- apiVersion").unwrap()]).exits(2).says("cut short");
    read(world, &json[..json.len() / 2]).exits(2).says("dump:").says("EOF while parsing");
    read(world, world.ctl("get pvc")).exits(2).says("plain text").says("-o yaml --show-managed-fields");
}

fn what_is_missing_is_unknown(world: &World) {
    let bare = read(world, world.ctl("get pvc -o yaml")).success().says("--show-managed-fields").json();
    assert_row(
        &bare,
        "typo",
        json!({"origin": "unknown", "class": "golden", "reason": "unknown", "pods": null}),
    );
    assert_row(&bare, "both", json!({"origin": "annotation"}));
    assert_row(&bare, "migrated", json!({"reason": "waiting-for-provisioner"}));

    let no_pods = read(world, world.ctl("get pvc,sc -o json --show-managed-fields")).success().json();
    assert_row(&no_pods, "typo", json!({"origin": "user field", "reason": "class-not-found"}));
    assert_row(&no_pods, "idle", json!({"why": "unknown: the answer depends on the pods"}));
    assert_row(&no_pods, "size", json!({"why": "unknown: the answer depends on the persistentvolumes"}));

    let one = read(world, world.ctl("get pvc alpha -o yaml --show-managed-fields")).success().json();
    assert_row(&one, "alpha", json!({"origin": "none", "retroactive": true}));

    // The API's own lists name their kind, so an empty one shows that there is nothing.
    let raw = [
        "/api/v1/persistentvolumeclaims",
        "/apis/storage.k8s.io/v1/storageclasses",
        "/api/v1/namespaces/kube-public/pods",
    ];
    let raw = read(world, raw.map(|path| world.ctl(&format!("get --raw {path}"))).concat()).success().json();
    assert_row(&raw, "idle", json!({"reason": "waiting-for-consumer"}));
}

#[test]
fn a_dump_may_be_far_larger_than_other_files() {
    let claims = (0..10_000).map(|number| {
        let mut claim = claim_of(&format!("claim-{number}"), "gold");
        claim["metadata"]["labels"] = (0..16).map(|label| (format!("label-{label}"), "some-value")).collect();
        format!("- {claim}\n")
    });
    let dump = format!("items:\n{}kind: List\n", claims.collect::<String>());
    assert!(dump.len() > 4 << 20);
    assert_eq!(read(&Sandbox::new(), dump).success().json()["claims"].as_array().unwrap().len(), 10_000);
}

#[test]
fn a_bad_dump_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    sandbox.run(&["claims", "-f", "absent.yaml"]).exits(2).says("cannot read absent.yaml");
    read(&sandbox, "# nothing\n").exits(2).says("dump:1: the file is empty");
    read(&sandbox, "name: x\n").exits(2).says("it has no `kind`");
    read(&sandbox, "kind: PersistentVolumeClaim\n").exits(2).says("has no `metadata.name`");
    let sized =
        "kind: PersistentVolumeClaim\nmetadata: {name: a}\nspec: {resources: {requests: {storage: 1GB}}}\n";
    read(&sandbox, format!("kind: Service\n---\n{sized}"))
        .exits(2)
        .says("dump:3: cannot read PersistentVolumeClaim a: `1GB` is not a size");
}

#[test]
fn a_dump_whose_aliases_expand_without_bound_is_refused() {
    let sandbox = Sandbox::new();
    let aliases = format!("kind: Service\na: &a {}\nb: [{}]\n", "x".repeat(1 << 20), "*a,".repeat(5000));
    read(&sandbox, aliases).exits(2).says("expands to too much");
}

#[test]
fn text_in_a_dump_stays_text() {
    let sandbox = Sandbox::new();
    let name = "a\u{1b}[2J$(id)";
    let mut claim = claim_of(name, "gold");
    claim["status"] = json!({"phase": "Pending"});
    sandbox.write("dump", claim.to_string());
    sandbox.run(&["claims", "-f", "dump"]).success().prints(r"a\u{1b}[2J").omits("\u{1b}");
    sandbox.run(&["claims", name, "-f", "dump"]).success().prints(r"kubectl get pvc 'a\u{1b}[2J$(id)'");
}
