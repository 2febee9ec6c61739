//! The shipped `solo`, on an older release and with no containerd in the distribution.

use crate::{
    checks::*,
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

    lab.labctl("teardown").success();
    assert_eq!(settings_of("solo"), bare);
    assert_nothing_left_here(&lab);
}
