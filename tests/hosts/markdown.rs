//! A Markdown exercise on real nodes.

use crate::{
    rig::{CP, Rig, W1, on},
    support::markdown::{answers, exercise_of},
};

const STEPS: [&str; 4] = [
    "echo $USER@$HOSTNAME\nkept=1; cd /tmp\nkubectl proxy >/dev/null &\nsudo sleep 986 &\n\
     until curl -fs 127.0.0.1:8001/readyz; do sleep 0.1; done\n\
     ssh zain@10.10.10.131 'sudo hostname'\nssh 10.10.10.131 whoami\nkubectl create configmap made",
    "echo before; sudo sleep 987",
    "echo $kept $PWD\ncurl -s 127.0.0.1:8001/readyz\npgrep -c -fx 'sleep 986'\npgrep -c -fx 'sleep 987'",
    "ssh zain@10.10.10.131\ntouch ~/meant-for-the-worker",
];

/// Leaves the lab's shell running, with jobs, for a teardown to end.
pub fn runs_on_the_control_plane(lab: &Rig) {
    lab.sandbox.write("lab.md", exercise_of(&STEPS));
    lab.labctl("reset --exercise lab.md").success();
    let step = |line: &str| answers(&lab.labctl(&format!("step {line} -o json")).success().json());
    assert_eq!(
        step("1"),
        [
            "output: zain@pair-cp",
            "",
            "",
            "",
            "output: ok",
            "output: pair-w1",
            "output: zain",
            "output: configmap/made created"
        ]
    );
    assert!(step("2 --deadline 1")[0].starts_with("output: before; status: stopped at its deadline"));
    assert_eq!(step("3"), ["output: 1 /tmp", "output: ok", "output: 1", "output: 0; status: exit code 1"]);
    lab.labctl("step 4").exits(1).says("would run on the control plane, not there");
}

pub fn assert_no_trace() {
    let traces = "grep -v labctl-rig /home/zain/.ssh/authorized_keys | grep labctl; \
                  ls -A /home/zain | grep labctl; \
                  ps -eo args= | grep -E '^(sleep 98|kubectl proxy)|labctl-[s]hell'; true";
    assert_eq!([CP, W1].map(|guest| on(guest, &format!("set +e; {traces}"))), ["", ""]);
}
