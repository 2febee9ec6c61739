#!/bin/bash
# Prepares the namespaces in which Podman can neither see nor change the host, and keeps them alive.
# shellcheck source-path=SCRIPTDIR/../lib
set -euo pipefail
source "${BASH_SOURCE[0]%/*}/../lib/cgroups.sh"
source "${BASH_SOURCE[0]%/*}/../lib/network.sh"

dir=$LABCTL_RIG/kind

# Podman makes its cgroups at the top of each hierarchy, which here is the run's group.
mount_cgroups() {
    local controllers top=/sys/fs/cgroup
    mount -t tmpfs -o mode=755 tmpfs $top
    while IFS=: read -r _ controllers _; do
        case $controllers in
        # Without it, runc leaves all nodes in one unified cgroup.
        '') mount --mkdir -t cgroup2 cgroup2 $top/unified ;;
        name=*) mount --mkdir -t cgroup -o "none,$controllers" cgroup "$top/${controllers#name=}" ;;
        *) mount --mkdir -t cgroup -o "$controllers" cgroup "$top/$controllers" ;;
        esac
    done </proc/self/cgroup
}

# A privileged container gets each device that Podman sees.
hide_devices() {
    local dev=$dir/dev
    mount --mkdir -t tmpfs -o mode=755 tmpfs "$dev"
    cp -a /dev/{fd,full,null,random,stderr,stdin,stdout,tty,urandom,zero} "$dev"
    mount --mkdir -t devpts -o newinstance,ptmxmode=666 devpts "$dev/pts"
    ln -s pts/ptmx "$dev/ptmx"
    install -d -m 1777 "$dev/shm"
    mount --move "$dev" /dev
}

configure_podman() {
    mkdir -p "$dir"/{etc,networks,lib/modules}
    echo "$HUB_ADDRESS $(paste -sd' ' "${BASH_SOURCE[0]%/*}/../stand-in-hosts")" >"$dir/hosts"
    echo "nameserver $HUB_ADDRESS" >"$dir/resolv.conf"
    echo '{"default": [{"type": "insecureAcceptAnything"}]}' >"$dir/etc/policy.json"
    cat >"$dir/etc/storage.conf" <<TOML
[storage]
driver = "overlay"
graphroot = "$dir/storage"
runroot = "/run/containers/storage"
options.additionalimagestores = ["$(realpath "$LABCTL_RIG/build/kind")/storage"]
TOML
    cat >"$dir/etc/containers.conf" <<TOML
containers.base_hosts_file = "$dir/hosts"
# Podman's own would pass the hard limits, which takes CAP_SYS_RESOURCE.
containers.default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=4096:4096"]
containers.http_proxy = false
containers.log_driver = "k8s-file"
engine.cgroup_manager = "cgroupfs"
engine.events_logger = "none"
engine.runtime = "runc"
network.network_backend = "netavark"
network.network_config_dir = "$dir/networks"
TOML
    mount --bind "$dir/etc" /etc/containers
    mount --bind "$dir/resolv.conf" /etc/resolv.conf
    # kind mounts /lib/modules, and Podman wants it to exist.
    [[ -d /lib/modules ]] || mount -t overlay -o "ro,lowerdir=$dir/lib:/usr/lib" overlay /usr/lib
    mount -t tmpfs tmpfs /run
    mount -t tmpfs tmpfs /var/lib
}

# A cgroup namespace is rooted where its maker stands.
if [[ ${1:-} != --in-cgroup ]]; then
    join_group kind
    exec unshare --cgroup --ipc --mount "$0" --in-cgroup
fi
mount_cgroups
hide_devices
configure_podman
echo $$ >"$LABCTL_RIG/pids/kind"
exec sleep infinity
