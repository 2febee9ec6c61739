//! Every phase of `up`, every step and `teardown` meets each fault, and is then run again.
//!
//! `LABCTL_TEST_SEED` picks other moments, and another order of the faults.

use std::{env, thread, time::Duration};

use crate::{
    checks::*,
    faults::{Fault, Running},
    rig::{CP, PAIR, Rig, W1},
};

/// Each phase, the words that it begins with, and for how many milliseconds it is sure to go on.
const PHASES: [(&str, &str, u64); 9] = [
    ("hooks", "running the create hook", 200),
    ("ssh", "connecting to", 0),
    ("preflight", "checking the host", 0),
    ("baseline", "applying the baseline", 400),
    ("images", "pulling the images", 20),
    ("init", "running kubeadm init", 3000),
    ("join", "running kubeadm join", 500),
    ("pod-network", "waiting for the node's pod addresses", 50),
    ("ready", "checking the nodes", 0),
];

struct Trial {
    lab: Rig,
    random: fastrand::Rng,
    faults: [Fault; 3],
    /// Counts the commands of a round, starting one further in each.
    turn: usize,
}

impl Trial {
    /// Interrupts a command and repeats it. Returns whether it was cut short, and what the repeat said.
    fn interrupt(&mut self, line: &str, words: &str, within_millis: u64) -> (bool, String) {
        let fault = self.faults[self.turn % self.faults.len()];
        self.turn += 1;
        let delay = self.random.u64(0..=within_millis);
        let running = Running::start(self.lab.command(line)).until_it_says(words);
        thread::sleep(Duration::from_millis(delay));
        let (code, said) = running.suffer(fault, &[CP, W1]);
        println!("{line}: {fault:?} after {delay} ms, exit {code:?}");
        assert!(matches!(code, None | Some(0 | 3 | 130)), "{said}");
        assert_no_credential("the output", &said);
        (code != Some(0), self.lab.labctl(line).success().stderr)
    }
}

#[test]
fn the_same_command_finishes_the_job() {
    let seed = env::var("LABCTL_TEST_SEED").map_or(2016, |seed| seed.parse().unwrap());
    println!("seed {seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let mut faults = [Fault::Kill, Fault::CtrlC, Fault::CutLink];
    random.shuffle(&mut faults);
    let mut trial = Trial { lab: Rig::with(&PAIR), random, faults, turn: 0 };
    let topology =
        format!("{}\nhooks: {{create: {{run: sleep 0.5}}}}\n", include_str!("../../topology/pair.yaml"));
    trial.lab.sandbox.write("t.yaml", topology);
    let bare = [CP, W1].map(settings_of);

    for round in 0..faults.len() {
        trial.turn = round;
        for (phase, words, within) in PHASES {
            let (cut_short, repeat) =
                trial.interrupt(&format!("up --topology t.yaml --until {phase}"), words, within);
            if phase == "init" {
                assert!(cut_short && !repeat.contains("running kubeadm init"), "{repeat}");
            }
        }
        for step in 1..=10 {
            trial.interrupt(&format!("step {step}"), "", if step >= 8 { 300 } else { 40 });
        }
        assert_final_table(&trial.lab.labctl("expect -o json").success().json());
        assert!(trial.interrupt("teardown", "removing the cluster", 800).0);
        assert_eq!([CP, W1].map(settings_of), bare);
        assert_nothing_left_here(&trial.lab);
    }
}
