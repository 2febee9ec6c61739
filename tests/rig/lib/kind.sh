# shellcheck shell=bash
# Podman and kind, behind fences. Their containers last until the run ends, or until `rig stop-kind`.

start_kind() (
    ! host_has_only_cgroup_v2 || die "the fences around Podman need a host with cgroup v1"
    mkdir -p "$LABCTL_RIG/kind"
    exec {turn}<"$LABCTL_RIG/kind"
    flock "$turn"
    ! is_running kind || return 0
    detach "$LABCTL_RIG/rig.log" "$RIG_SOURCE/kind/hold.sh"
    wait_until 20 is_running kind || die "cannot fence Podman in: $(<"$LABCTL_RIG/rig.log")"
)

exec_with_kind() {
    local build=$LABCTL_RIG/build
    [[ -z ${LABCTL_RIG_FENCED:-} ]] || exec "$@"
    start_kind
    join_group kind
    # kind hands a proxy on to the nodes, where there is none.
    unset {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY
    # What `podman exec` starts does not descend from a node's entrypoint, so Podman itself is fenced.
    LABCTL_RIG_FENCED=1 PATH=$build/conda/kind/bin:$PATH exec nsenter --target "$(recorded_pid kind)" --cgroup --ipc --mount --wdns="$PWD" \
        "$build/guest/opt/rig/bin/fence" "$@"
}

# As when the computer loses power: the containers stop, and their disks stay.
stop_kind() {
    stop_group kind
    # Published ports would still lead to the containers' old addresses. Only Podman has rules in the run's network.
    iptables --table nat --flush
    iptables --table nat --delete-chain
}
