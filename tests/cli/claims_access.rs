//! Which cluster `claims` reads, what a restricted user gets, and what it costs the server.

use serde_json::{Value, json};

use crate::{
    claims::{World, assert_row, claim_of, eventually},
    support::Ran,
};

pub fn check(world: &World) {
    world.ctl("create namespace team");
    world.send(&["create", "-n", "team"], &[claim_of("typo", "late")]);
    namespaces(world);
    let restricted = kubeconfig_as(world, "restricted");
    choice_of_cluster(world, &restricted);
    restricted_user(world, &restricted);
    requests(world);
}

/// The lab's kubeconfig, acting as another user, in namespace `team`.
fn kubeconfig_as(world: &World, user: &str) -> String {
    let mut config: Value = serde_json::from_str(&world.ctl("config view --flatten -o json")).unwrap();
    config["users"][0]["user"]["as"] = user.into();
    config["contexts"][0]["context"]["namespace"] = "team".into();
    config["contexts"][0]["name"] = user.into();
    config["current-context"] = user.into();
    world.write(user, config.to_string())
}

fn namespaces(world: &World) {
    world
        .run(&["claims", "-n", "team"])
        .success()
        .prints("typo Pending late")
        .omits("golden")
        .omits("NAMESPACE");
    world
        .run(&["claims", "-A"])
        .success()
        .prints("default typo Pending golden")
        .prints("team typo Pending late");
    world.explain("typo").prints("Claim default/typo").prints("Claim team/typo");
    world.write("dump", world.ctl("get pvc -A -o json"));
    world.run(&["claims", "-f", "dump"]).success().prints("default typo").prints("team typo");
    world.run(&["claims", "-f", "dump", "-n", "team"]).success().prints("typo Pending late").omits("golden");
}

fn choice_of_cluster(world: &World, restricted: &str) {
    let usual = |arguments: &[&str]| Ran::of(world.command(arguments).env("KUBECONFIG", restricted));
    usual(&["claims"]).success().says("lab `default`");
    usual(&["claims", "--context", "restricted"]).exits(3).says("context `restricted`").says("403 Forbidden");
    usual(&["claims", "--context", "absent"]).exits(2).says("absent");
    let mut no_lab = world.command(&["claims"]);
    no_lab.env("LABCTL_STATE_DIR", world.path("elsewhere")).env("KUBECONFIG", world.kubeconfig());
    Ran::of(&mut no_lab).success().says("the usual kubeconfig").prints("golden");
}

fn restricted_user(world: &World, kubeconfig: &str) {
    world.ctl("create role claims -n team --verb=list --resource=persistentvolumeclaims");
    world.ctl("create rolebinding claims -n team --role=claims --user=restricted");
    let run = |arguments: &[&str]| world.run(&[&["claims", "--kubeconfig", kubeconfig], arguments].concat());
    eventually(|| Some(run(&[])).filter(|ran| ran.code != Some(0)).map_or(Ok(()), |ran| Err(ran.stderr)));

    let document = run(&["-o", "json"]).success().json();
    assert_row(&document, "typo", json!({"class": "late", "origin": "user field", "reason": "unknown"}));
    let unknown: Vec<&Value> =
        document["unknown"].as_array().unwrap().iter().map(|gap| &gap["kind"]).collect();
    assert_eq!(unknown, ["storageclasses", "persistentvolumes", "pods", "events", "csidrivers"]);
    run(&[]).success().prints("The storageclasses are unknown: listing them got 403 Forbidden");
    run(&["typo"]).success().prints("Used by unknown").prints("Newest event unknown");
    run(&["-A"]).exits(3).says("cannot list claims");
}

/// A flow schema of its own makes the server count one user's requests apart from its controllers'.
fn requests(world: &World) {
    let kubeconfig = kubeconfig_as(world, "counted");
    world.ctl("create clusterrolebinding counted --clusterrole=cluster-admin --user=counted");
    let everything = json!({"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": true});
    world.create(&[json!({"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema",
        "metadata": {"name": "counted"},
        "spec": {"matchingPrecedence": 2, "priorityLevelConfiguration": {"name": "workload-low"}, "rules": [{
            "subjects": [{"kind": "User", "user": {"name": "counted"}}], "resourceRules": [everything],
            "nonResourceRules": [{"verbs": ["*"], "nonResourceURLs": ["*"]}]}]}})]);
    let served = || -> u64 {
        let metrics = world.ctl("get --raw /metrics");
        let counter = "apiserver_flowcontrol_dispatched_requests_total{flow_schema=\"counted\"";
        let line = metrics.lines().find(|line| line.starts_with(counter));
        line.map_or(0, |line| line.rsplit(' ').next().unwrap().parse().unwrap())
    };
    let claims_and_requests = || {
        let before = served();
        let ran = world.run(&["claims", "--kubeconfig", &kubeconfig, "-o", "json"]);
        let claims = if ran.code == Some(0) { ran.json()["claims"].as_array().unwrap().len() } else { 0 };
        (claims, served() - before)
    };
    eventually(|| match claims_and_requests() {
        (1, 10) => Ok(()),
        other => Err(format!("one claim should take a request for each of ten kinds: {other:?}")),
    });

    // These make no events, which would be paged as well.
    let quiet = |number| {
        let mut claim = claim_of(&format!("many-{number}"), "gold");
        claim["spec"]["volumeName"] = "absent".into();
        claim
    };
    world.send(&["create", "-n", "team", "--validate=false"], &(0..520).map(quiet).collect::<Vec<_>>());
    assert_eq!(claims_and_requests(), (521, 11), "only the second page of claims should add a request");
}
