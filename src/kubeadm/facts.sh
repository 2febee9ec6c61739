# shellcheck shell=bash
# Reads the host, and changes nothing.

SERVICES=(containerd kubelet labctl-pod-network)

is_settled() {
    [[ ! ${units[$1]:-} =~ Job=[0-9]|=activating ]]
}

has_settled() {
    look_at_units "${SERVICES[@]}"
    is_settled "$1"
}

# sshd answers while a host still boots, and a service that is yet to start needs no repair.
runs() {
    if ! is_settled "$1"; then
        say "waiting for $1 to start"
        retry 60 has_settled "$1" || return 1
    fi
    [[ ${units[$1]:-} =~ ActiveState=(active|reloading) ]]
}

[[ ! -e $LOCK ]] || take_turn

report system "$(sed -n 's/^PRETTY_NAME=//p' /etc/os-release | tr -d '"')"
for tool in apt-get dpkg ip flock; do
    has "$tool" || report lacks "$tool"
done
[[ -d /run/systemd/system ]] || report lacks systemd
report cpus "$(nproc)"
report memory-mib "$(awk '/^MemTotal:/ { print int($2 / 1024) }' /proc/meminfo)"
[[ ! -e /sys/fs/cgroup/cgroup.controllers ]] || report cgroup-v2 true

if has ip; then
    ip -4 -oneline address show scope global | awk '{ sub("/.*", "", $4); print "address", $4 }' >&3
    ip -4 route show | awk '$1 ~ /^[0-9]/ { print (/ via / ? "routed" : "on-link"), $1 ($1 ~ "/" ? "" : "/32") }' >&3
    report default-address "$(ip -4 route get 192.0.2.1 2>/dev/null | sed -n 's/.* src \([0-9.]*\).*/\1/p' || true)"
    ss --no-header --listening --tcp --numeric | awk '{ sub(".*:", "", $4); print "port", $4 }' >&3
fi
read -r _ _ reached_at _ <<<"$SSH_CONNECTION"
report reached-at "$reached_at"

report owner "$(recall lab)"
report cluster "$(cluster_state)"
report cluster-sign "$(cluster_sign)"
report ca "$(digest "$LIVE_CA")"
report cni /etc/cni/net.d/*.{conf,conflist,json}
if [[ -x /usr/local/bin/containerd && ! -e $STATE/upstream-files ]]; then
    report own-containerd "$(/usr/local/bin/containerd --version | cut -d' ' -f3)"
fi

is_ours || exit 0
look_at_units "${SERVICES[@]}"
[[ ! -e $STATE/ca.crt ]] || report remains true
report kubeadm "$(dpkg-query --show --showformat='${Version}' kubeadm 2>/dev/null || true)"
if [[ $(</proc/sys/net/ipv4/ip_forward) == 1 && -d /proc/sys/net/bridge ]] &&
    runs containerd && { [[ ! -e $STATE/built ]] || runs kubelet; }; then
    report baseline "$(recall baseline)"
fi
report images "$(recall images)"
report manifest "$(recall manifest)"
if runs labctl-pod-network; then
    report routes "$(recall routes)"
fi
