//! The shipped `solo`, on an older release and with no containerd in the distribution.

use crate::{
    checks::*,
    restoring,
    rig::{Rig, SOLO, on},
};

const UP: &str = "up --topology solo --kubernetes 1.29";

const CURL_THAT_CUTS_SHORT: &str = r#"cat >/usr/local/bin/curl <<'SCRIPT'
#!/bin/bash
/usr/bin/curl "$@" || exit
[[ ${*: -1} != *.tar.gz ]] || truncate --size=1M "${@: -2:1}"
SCRIPT
chmod +x /usr/local/bin/curl"#;

#[test]
fn solo_runs_the_exercise_on_an_older_release_with_upstream_containerd() {
    let lab = Rig::with(&SOLO);
    on("solo", r"printf 'Package: containerd\nPin: version *\nPin-Priority: -1\n' >/etc/apt/preferences");
    let bare = settings_of("solo");

    on("solo", CURL_THAT_CUTS_SHORT);
    lab.labctl(UP).exits(3).says("linux-amd64.tar.gz does not match its published checksum");
    on("solo", "test ! -e /usr/local/bin/containerd; rm /usr/local/bin/curl");

    lab.labctl(UP).success();
    let node = on(
        "solo",
        "kubectl get node solo -o jsonpath='[{.spec.taints}] {.status.nodeInfo.kubeletVersion} {..containerRuntimeVersion}'",
    );
    assert!(node.starts_with("[] v1.29.4 containerd://2."), "{node}");
    lab.labctl("step 1-10").success();
    assert_final_table(&lab.labctl("expect -o json").success().json());
    restoring::a_later_step_mends_the_server(&lab, "solo");

    lab.labctl("teardown").success();
    assert_eq!(settings_of("solo"), bare);
    upstream_stands_in_front_of_the_distributions_until_teardown(&lab);
    assert_nothing_left_here(&lab);
}

fn upstream_stands_in_front_of_the_distributions_until_teardown(lab: &Rig) {
    on("solo", "rm /etc/apt/preferences; apt-get install --yes --no-install-recommends containerd");
    let running = || on("solo", "ctr version | awk '/Version:/ { version = $2 } END { print version }'");
    let distributions = running();
    lab.sandbox
        .write("t.yaml", format!("{}\ncontainerd: upstream\n", include_str!("../../topology/solo.yaml")));
    lab.labctl("up --topology t.yaml --until baseline").success().says("is replaced, and teardown does not");
    assert!(distributions.starts_with("1.") && running().starts_with("2."), "{distributions} {}", running());
    lab.labctl("teardown").success();
    assert_eq!(running(), distributions);
}
