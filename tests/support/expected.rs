//! What real servers do with `dynamic-provisioning`.

use serde_json::{Value, json};

/// The design's JSON keys of each claim, as one array a claim.
pub fn claims(document: &Value) -> Value {
    let keys = ["name", "phase", "class", "field", "origin", "retroactive", "reason"];
    document["claims"].as_array().unwrap().iter().map(|claim| json!(keys.map(|key| &claim[key]))).collect()
}

/// The settled table from 1.26 on.
pub fn settled_claims() -> Value {
    json!([
        ["claim-beta", "Pending", "fast", null, "annotation", false, "waiting-for-provisioner"],
        [
            "claim-both",
            "Pending",
            "fast",
            "slow-does-not-exist",
            "annotation",
            false,
            "waiting-for-provisioner"
        ],
        ["claim-alpha", "Pending", "local-storage", "local-storage", "none", true, "waiting-for-consumer"],
        ["local-claim", "Bound", "local-storage", "local-storage", "user field", false, null],
        [
            "claim-defaulted",
            "Pending",
            "local-storage",
            "local-storage",
            "admission field",
            false,
            "waiting-for-consumer"
        ],
    ])
}

pub fn verdicts(document: &Value) -> Value {
    let predictions = document["predictions"].as_array().unwrap().iter();
    predictions
        .map(|prediction| (prediction["id"].as_str().unwrap(), prediction["verdict"].clone()))
        .collect()
}

/// The verdicts of an offline run on a local lab of the default release.
pub fn local_verdicts() -> Value {
    json!({
        "v1beta1-refused": "held",
        "absent-provisioner-accepted": "held",
        "beta-annotation-warning": "open",
        "beta-annotation-fills-field": "differs",
        "annotation-outranks-field": "held",
        "alpha-annotation-ignored": "held",
        "tutorial-drifted": "not measured",
        "no-provisioner-class-accepted": "held",
        "claim-waits-for-consumer": "held",
        "binds-on-volume-node": "held",
        "pod-runs": "not measured",
        "admission-writes-field": "held",
        "admission-adds-annotation": "differs",
        "default-plugin-not-listed": "not measured",
        "one-bound-four-pending": "held",
        "three-pending-reasons": "differs",
        "alpha-stays-classless": "differs",
    })
}

#[track_caller]
pub fn assert_settled_on_local(document: &Value) {
    assert_eq!(claims(document), settled_claims());
    assert_eq!(verdicts(document), local_verdicts());
    assert_eq!(document["complete"], true);
}

pub fn prediction<'a>(document: &'a Value, id: &str) -> &'a Value {
    document["predictions"].as_array().unwrap().iter().find(|prediction| prediction["id"] == id).unwrap()
}
