//! The shipped exercises whose text is right: every prediction must hold, twice over.

use crate::support::Sandbox;

fn holds_and_resets(exercise: &str, predictions: usize) {
    let lab = Sandbox::with_local_lab(&["--exercise", exercise]);
    for _ in 0..2 {
        let run = lab.run(&["run", "--lab", "default", "--keep", "--strict", "-o", "json"]).success().json();
        assert_eq!(run["predictions"].as_array().unwrap().len(), predictions);
        lab.run(&["reset"]).success();
        assert_eq!(lab.names_of("sc,pv,pvc,pod,sts"), "");
    }
}

#[test]
fn binding_modes() {
    holds_and_resets("binding-modes", 7);
}

#[test]
fn class_defaults() {
    holds_and_resets("class-defaults", 9);
}

#[test]
fn claim_lifecycle() {
    holds_and_resets("claim-lifecycle", 9);
}
