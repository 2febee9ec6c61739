//! Labs of every kind, as 0d9d43c stored them while they were up. `tests/stored/record` made them.

use std::{fs, net::TcpListener, path::Path};

use serde_json::Value;

use crate::{local::eventually, support::Sandbox, transcript::assert_transcript};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/0d9d43c");

/// A sandbox with these labs and the files that they name. Their keys and servers are gone.
fn with_labs(labs: &[&str]) -> Sandbox {
    let sandbox = Sandbox::of_fixed_length();
    for name in ["first-claim.md", "first-claim.labctl.yaml", "missing-class.yaml", "one.yaml"] {
        copy(&sandbox, name);
    }
    labs.iter().for_each(|lab| copy(&sandbox, &format!("state/labs/{lab}")));
    // Whatever a lab on hosts may try, it reaches no network.
    sandbox.write("ssh_config", "Host *\nProxyCommand false\n");
    sandbox
}

fn copy(sandbox: &Sandbox, name: &str) {
    let path = Path::new(STORED).join(name);
    if path.is_dir() {
        for entry in path.read_dir().unwrap() {
            copy(sandbox, &format!("{name}/{}", entry.unwrap().file_name().display()));
        }
    } else {
        let text = fs::read_to_string(path).unwrap();
        sandbox.write(name, text.replace("/tmp/lab/", sandbox.path("").to_str().unwrap()));
    }
}

/// Every view of the lab, and then its end.
fn assert_opens_whole(lab: &str, step: usize) {
    let views = [
        "status",
        "log",
        &format!("log {step}"),
        "report",
        "report --format junit",
        "report --format json",
        "teardown --forget",
        "status",
    ];
    let lines = views.map(|view| format!("{view} --lab {lab}"));
    assert_transcript(&format!("stored-{lab}"), &with_labs(&[lab]), &lines.each_ref().map(String::as_str));
}

#[test]
fn a_local_lab_opens_whole() {
    assert_opens_whole("local", 3);
}

#[test]
fn a_borrowed_lab_opens_whole() {
    assert_opens_whole("borrowed", 2);
}

#[test]
fn a_markdown_lab_opens_whole() {
    assert_opens_whole("markdown", 1);
}

#[test]
fn a_lab_on_hosts_opens_whole() {
    assert_opens_whole("ssh", 2);
}

#[test]
fn an_adopted_lab_opens_whole() {
    assert_opens_whole("adopted", 2);
}

#[test]
fn teardown_knows_which_hosts_were_changed() {
    let sandbox = with_labs(&["ssh"]);
    let plan = || sandbox.run(&["teardown", "--dry-run", "--lab", "ssh"]).success();
    plan().prints("solo: run kubeadm reset");
    fs::remove_file(sandbox.lab_dir("ssh").join("private/hosts.json")).unwrap();
    plan().omits("solo");
}

/// Opening the stored tunnel takes a host: see `tests/hosts/upgrade.rs`.
#[test]
fn a_stored_tunnel_shows_that_the_hosts_have_a_cluster() {
    let sandbox = with_labs(&["ssh"]);
    let status = || sandbox.run(&["status", "--lab", "ssh"]);
    status().says("private/kubeconfig");
    fs::remove_file(sandbox.lab_dir("ssh").join("private/tunnel.json")).unwrap();
    status().exits(3).says("the lab has no cluster yet");
    sandbox.run(&["teardown", "--forget", "--lab", "ssh"]).success();
}

#[test]
fn a_local_lab_restarts_on_its_ports_and_a_borrowed_one_sees_that_the_cluster_is_another() {
    let sandbox = with_labs(&["local", "borrowed"]);
    let private = sandbox.lab_dir("local").join("private");
    let ports: Value = serde_json::from_slice(&fs::read(private.join("ports.json")).unwrap()).unwrap();
    let addresses = ["etcd", "api"].map(|server| format!("127.0.0.1:{}", ports[server]));
    let is_free = |address: &String| TcpListener::bind(address).is_ok();
    // Another run of this test may have them.
    eventually("the stored ports are free", || addresses.iter().all(is_free));

    sandbox.run(&["up", "--lab", "local"]).success();
    assert!(!addresses.iter().any(is_free));
    let kubeconfig = fs::read_to_string(private.join("kubeconfig")).unwrap();
    assert!(kubeconfig.contains(&addresses[1]));

    sandbox.write("kubeconfig", kubeconfig);
    sandbox.run(&["status", "--lab", "borrowed"]).success().prints("borrowed (up)");
    sandbox
        .run(&["teardown", "--lab", "borrowed"])
        .exits(3)
        .says("is not the one that this lab was started on");
}

#[test]
fn consent_to_a_markdown_exercise_still_counts() {
    let sandbox = with_labs(&[]);
    let run = || sandbox.run(&["run", "--exercise", "first-claim.md"]);
    run().exits(2).says("--trust");
    copy(&sandbox, "state/trusted");
    run().success().prints("persistentvolumeclaim/data created");
}
