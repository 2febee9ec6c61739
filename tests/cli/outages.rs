//! A server that dies in the middle of a step never gives that step a verdict.

use std::{thread, time::Duration};

use rustix::process::{Pid, Signal, kill_process};

use crate::{
    local::{eventually, servers},
    support::{Sandbox, expected, markdown::write_judged},
};

const MANIFESTS: &str = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {storageClassName: c,\n \
    capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: d, volumeHandle: h}}}\n";

/// Each of these is false, and would seem true with one of the servers dead.
const ADDITIONS: &str = "commands: [{has: create cm, as: create}]\npredictions:\n\
    - {id: refused, says: s, checks: [{answer: create, part: exit-code, equals: 1}]}\n\
    - {id: never-taken-up, says: s, checks: [{object: pv/disk, path: .status.phase, equals: Pending}]}\n\
    - {id: never-scheduled, says: s, checks: [{object: pod/box, path: .spec.nodeName, present: false}]}\n";

#[test]
fn a_seeded_death_of_each_server_ends_the_step_and_the_repeat_agrees_with_a_clean_run() {
    let seed = std::env::var("LABCTL_TEST_SEED").map_or(2016, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let lab = Sandbox::new();
    let (manifest, began, end) = (lab.write("disk.yaml", MANIFESTS), lab.path("began"), lab.path("end"));
    let script = format!(
        "touch {}\nkubectl apply -f {manifest}\nkubectl run box --image=i\nkubectl create cm fine\n\
         kubectl wait pod/box --for=condition=PodScheduled --timeout=20s\n\
         kubectl wait pv/disk --for=jsonpath={{.status.phase}}=Available --timeout=20s\nuntil [ -e {} ]; do sleep 0.05; done",
        began.display(),
        end.display()
    );
    write_judged(&lab, &script, ADDITIONS);
    lab.run(&["up", "--exercise", "lab.md", "--trust"]).success();
    let clean_run = || {
        lab.write("end", "");
        let verdicts = expected::verdicts(&lab.run(&["step", "1", "-o", "json"]).success().json());
        lab.run(&["reset"]).success();
        [&began, &end].into_iter().for_each(|file| std::fs::remove_file(file).unwrap());
        verdicts
    };
    let clean = clean_run();
    assert!(clean.as_object().unwrap().values().all(|verdict| verdict == "differs"), "{clean}");

    for program in ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"] {
        let (_, pid) = servers(&lab).into_iter().find(|(name, _)| name == program).unwrap();
        thread::scope(|scope| {
            let step = scope.spawn(|| lab.run(&["step", "1", "--deadline", "60"]));
            eventually("the step begins", || began.exists());
            thread::sleep(Duration::from_millis(random.u64(0..500)));
            kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
            step.join()
                .unwrap()
                .exits(3)
                .says(&format!("{program} is not running"))
                .omits("held")
                .omits("DIFFERS");
        });
        lab.run(&["up"]).success().prints("done: none");
        lab.run(&["reset"]).success();
        // The answer to a request that was under way is lost, and with it the proof of whose the object is.
        lab.kubectl(&["delete", "pod/box", "cm/fine", "pv/disk", "--ignore-not-found", "--force"]).success();
        assert_eq!(clean_run(), clean, "after {program}, with LABCTL_TEST_SEED={seed}");
    }
}
