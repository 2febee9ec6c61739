//! Every reason for a claim not to be Bound, brought about on the real controllers and scheduler.

use serde_json::{Value, json};

use crate::claims::{STATIC, World, assert_row, claim, claim_of, class, eventually, row, user_of, volume};

pub fn check(world: &World) {
    missing_classes(world);
    provisioners(world);
    consumers(world);
    mismatches(world);
    endings(world);
    conditions(world);
}

fn pending(reason: &str) -> Value {
    json!({"phase": "Pending", "reason": reason})
}

fn missing_classes(world: &World) {
    world.create(&[class("gold", STATIC, "Immediate"), claim("bare", json!({})), claim_of("typo", "golden")]);
    world.settles("bare", pending("no-class"));
    world.settles("typo", pending("class-not-found"));
    world.explain("typo").prints("did you mean `gold`?");
    world.run(&["claims", "tpyo"]).exits(2).says("no claim `tpyo`").says("did you mean `typo`?");
    eventually(|| {
        let event = &row(&world.run(&["claims", "bare", "-o", "json"]).success().json(), "bare")["event"];
        if event["reason"] == "FailedBinding" { Ok(()) } else { Err(format!("the newest event is {event}")) }
    });
    world.explain("bare").prints("No class is marked as the default").prints("Normal FailedBinding");
}

fn provisioners(world: &World) {
    world.create(&[
        class("in-tree", "kubernetes.io/gce-pd", "Immediate"),
        class("csi", "disk.example.com", "Immediate"),
        json!({"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "metadata": {"name": "disk.example.com"}, "spec": {}}),
        claim_of("migrated", "in-tree"),
        claim_of("external", "csi"),
    ]);
    let why = "waits for provisioner pd.csi.storage.gke.io, migrated from kubernetes.io/gce-pd";
    world.settles("migrated", json!({"reason": "waiting-for-provisioner", "why": why}));
    world.explain("migrated").prints("No CSIDriver pd.csi.storage.gke.io is registered");
    world.settles("external", pending("waiting-for-provisioner"));
    world.explain("external").prints("The CSIDriver disk.example.com is registered").omits("migrated");
}

fn consumers(world: &World) {
    let node = world.ctl("get nodes -o jsonpath={.items[0].metadata.name}");
    world.create(&[
        class("late", STATIC, "WaitForFirstConsumer"),
        class("late-csi", "disk.example.com", "WaitForFirstConsumer"),
        volume("spare", "late", json!({})),
        claim_of("idle", "late"),
        claim_of("pinned", "late"),
        claim_of("picky", "late"),
        claim_of("ignored", "late"),
        claim_of("placed", "late-csi"),
        claim("greedy", json!({"storageClassName": "late", "resources": {"requests": {"storage": "9Gi"}}})),
        user_of("pinned", json!({"nodeName": node})),
        user_of("picky", json!({"nodeSelector": {"disk": "none"}})),
        user_of("ignored", json!({"schedulerName": "absent"})),
        user_of("placed", json!({})),
        user_of("greedy", json!({})),
    ]);
    world.settles("idle", json!({"reason": "waiting-for-consumer", "pods": []}));
    world.settles("pinned", json!({"reason": "scheduler-bypassed", "pods": ["pinned-user"]}));
    world.settles("picky", pending("consumer-unschedulable"));
    world.settles("ignored", pending("waiting-for-scheduler"));
    world.settles("placed", pending("waiting-for-provisioner"));
    world.settles("greedy", pending("no-matching-volume"));
    world.explain("idle").prints("Volume spare fits");
    world.explain("pinned").prints("Recreate pod pinned-user without nodeName");
    world.explain("picky").prints("The scheduler says: 0/2 nodes are available");
    world.explain("placed").prints("The scheduler has chosen node");

    // A finished pod needs no volume.
    world.patch("pod pinned-user --subresource=status", json!({"status": {"phase": "Failed"}}));
    world.settles("pinned", pending("waiting-for-consumer"));
}

fn mismatches(world: &World) {
    let cases = [
        ("size", json!({"resources": {"requests": {"storage": "1100M"}}}), "has size 1Gi, less than 1100M"),
        ("access-mode", json!({"accessModes": ["ReadWriteMany"]}), "lacks access mode ReadWriteMany"),
        ("volume-mode", json!({"volumeMode": "Block"}), "has volume mode Filesystem, not Block"),
        ("selector", json!({"selector": {"matchLabels": {"tier": "a"}}}), "fails the selector tier=a"),
        (
            "attributes-class",
            json!({"volumeAttributesClassName": "quick"}),
            "has volumeAttributesClassName unset, not quick",
        ),
    ];
    let mut objects = vec![
        volume("near", "gold", json!({})),
        volume("far", "gold", json!({"capacity": {"storage": "1Mi"}})),
        volume("tiny", "manual", json!({"capacity": {"storage": "1Mi"}})),
        claim_of("by-hand", "manual"),
        claim("names-absent", json!({"storageClassName": "gold", "volumeName": "absent"})),
        claim("names-other-class", json!({"storageClassName": "csi", "volumeName": "near"})),
    ];
    for (obstacle, spec, _) in &cases {
        let mut spec = spec.clone();
        spec["storageClassName"] = "gold".into();
        objects.push(claim(obstacle, spec));
    }
    world.create(&objects);
    for (obstacle, _, words) in cases {
        let why = format!("no volume matches: the nearest, near, {words}");
        world.settles(obstacle, json!({"reason": "no-matching-volume", "why": why}));
        let explained = world.run(&["claims", obstacle, "-o", "json"]).success().json();
        assert_row(&explained, obstacle, json!({"nearest": {"volume": "near", "obstacles": [obstacle]}}));
    }
    world.explain("attributes-class").prints("Attributes class quick");
    // Volumes made by hand need no StorageClass object, so its absence is not the cause.
    world.settles("by-hand", pending("no-matching-volume"));
    world.settles("names-absent", pending("volume-not-found"));
    world.explain("names-other-class").prints("the one it names, near, has class gold, not csi");
}

/// Makes a claim and a volume of one name, and waits until they are bound.
fn bound(world: &World, name: &str) {
    world.create(&[class(name, STATIC, "Immediate"), volume(name, name, json!({})), claim_of(name, name)]);
    world.settles(name, json!({"phase": "Bound", "reason": null, "volume": name}));
}

fn endings(world: &World) {
    bound(world, "orphan");
    world.ctl("delete pv orphan --wait=false");
    world.patch("pv orphan", json!({"metadata": {"finalizers": null}}));
    world.settles("orphan", json!({"phase": "Lost", "reason": "lost"}));

    bound(world, "busy");
    world.create(&[user_of("busy", json!({}))]);
    world.ctl("wait pod busy-user --for=condition=PodScheduled --timeout=90s");
    world.ctl("delete pvc busy --wait=false");
    world.settles("busy", json!({"phase": "Terminating", "reason": "terminating-in-use"}));
    world.explain("busy").prints("still in use by pod busy-user");

    bound(world, "held");
    world.patch("pvc held", json!({"metadata": {"finalizers": ["example.com/backup"]}}));
    world.ctl("delete pvc held --wait=false");
    world.settles(
        "held",
        json!({"reason": "terminating", "why": "is deleted, but held by finalizer example.com/backup"}),
    );

    bound(world, "reborn");
    world.ctl("delete pvc reborn");
    world.ctl("wait pv reborn --for=jsonpath={.status.phase}=Released --timeout=90s");
    world.create(&[claim_of("reborn", "reborn")]);
    world.settles("reborn", pending("no-matching-volume"));
    world
        .explain("reborn")
        .prints("is Released, and still refers to a deleted claim")
        .prints("remove its spec.claimRef");
}

/// A CSI resizer would write these, and none runs here.
fn conditions(world: &World) {
    bound(world, "grown");
    world.patch("storageclass grown", json!({"allowVolumeExpansion": true}));
    eventually(|| {
        let resize = r#"{"spec":{"resources":{"requests":{"storage":"2Gi"}}}}"#;
        let patched = world.kubectl(&["patch", "pvc", "grown", "-p", resize]);
        if patched.code == Some(0) { Ok(()) } else { Err(patched.stderr) }
    });
    let conditions = json!([{"type": "ControllerResizeError", "status": "True", "message": "quota exceeded"},
                            {"type": "Unused", "status": "True"}]);
    world.patch("pvc grown --subresource=status", json!({"status": {"conditions": conditions}}));
    world
        .explain("grown")
        .prints("resize from 1Gi to 2Gi")
        .prints("ControllerResizeError=True: quota exceeded")
        .prints("Unused=True");
    world.run(&["claims"]).success().prints("grown has the condition ControllerResizeError: quota exceeded");
}
