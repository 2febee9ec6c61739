//! `labctl shell` on a node, with what its exercise declares.

use crate::{
    rig::{Rig, SCRIPT},
    support::{markdown::write_judged, typist::Typist},
};

const ADDITIONS: &str = "commands: [{has: main.go, as: source}]
actions:
- {metrics: kubelet, name: kubelet_running_pods, as: pods}
- {metrics: scheduler, name: scheduler_pending_pods, as: queue}
predictions:
- id: read
  says: s
  checks:
  - {answer: source, equals: package main}
  - {answer: pods, path: .value, at-least: 1}
  - {answer: queue, path: .value, at-least: 0}
";

pub fn works_on_the_control_plane(lab: &Rig, worker: &str) {
    write_judged(&lab.sandbox, "socat -u ~/src/app/main.go -", ADDITIONS);
    let sidecar = std::fs::read_to_string(lab.sandbox.path("lab.labctl.yaml")).unwrap();
    lab.sandbox.write(
        "lab.labctl.yaml",
        sidecar + "requires: {packages: [socat], folders: [{from: app, to: ~/src/app}]}\n",
    );
    lab.sandbox.write("app/main.go", "package main\n");
    lab.labctl("reset --exercise lab.md").success();

    let under = lab.under.map(|place| format!("{SCRIPT} {place}")).unwrap_or_default();
    let mut learner = Typist::at(lab.sandbox.terminal_under(&under, "shell --offline"));
    learner.sees("socat -u ~/src/app/main.go -", "package main [step 1 of 1]");
    learner.enter("kubectl run web --image=nginx && kubectl wait --for=condition=Ready pod/web");
    learner.press("kubectl exec -it web -- sh\r");
    learner.until(r"sh\n(?s:.*)# \z");
    learner.sees("tty; exit", "/dev/pts/");
    learner.sees("labctl check --strict; echo code $?", "code 0 [every step is done]");
    learner.sees("labctl status -o json | grep -c next", "1 [every");
    learner.sees("labctl claims -f /etc/passwd", "`-f` cannot be used from a node's shell");
    learner.leave();

    lab.ssh(worker, "socat -u src/app/main.go -").success().prints("package main");
    lab.labctl("report").success().prints("kubectl exec -it web");
    lab.labctl("reset --all").success().says("pod/web");
}
