#!/bin/bash
# boot.sh NAME: starts as pid 1 of a guest's new namespaces, still seeing the
# host's files. Sets up the guest's network and mounts, then becomes its systemd.
# shellcheck source-path=SCRIPTDIR/../lib
set -euo pipefail
umask 022

lib=${BASH_SOURCE[0]%/*}/../lib
source "$lib/common.sh"
source "$lib/cgroups.sh"
source "$lib/processes.sh"
source "$lib/network.sh"

name=$1
dir=$LABCTL_RIG/guests/$name
root=$dir/root

# The kubelet insists on writing these, and they are not namespaced.
FAKED_SYSCTLS=(
    kernel/keys/root_maxbytes kernel/keys/root_maxkeys kernel/panic kernel/panic_on_oops
    vm/overcommit_memory vm/panic_on_oom
)

connect_to_hub() {
    local address port
    address=$(<"$dir/address")
    port=$(port_for "$address")
    # Pid 1 is this script.
    in_network hub ip -batch - <<COMMANDS
link add $port type veth peer name eth0 address $(mac_for "$address") netns 1
link set $port master $BRIDGE up
COMMANDS
    # The default route leads nowhere, but kubeadm and Service addresses need one.
    ip -batch - <<COMMANDS
link set lo up
address add $address/24 dev eth0
link set eth0 up
route add default via $HUB_ADDRESS
COMMANDS
    # Start with these off, as a real host does, so that a missing setting shows.
    sysctl --quiet --ignore net.ipv4.ip_forward=0 net.bridge.bridge-nf-call-ip{,6}tables=0
}

mount_disk() {
    local layers=$LABCTL_RIG/build/guest:$LABCTL_RIG/build/debian/rootfs
    # "volatile" skips syncs, and marks the work folder so that it cannot be used twice.
    rm -rf "$dir/work"
    mkdir "$dir/work"
    mount -t overlay -o "lowerdir=$layers,upperdir=$dir/changes,workdir=$dir/work,volatile" overlay "$root"
    # containerd's overlays cannot be stacked on another overlay.
    mount --bind "$dir/var-lib" "$root/var/lib"
}

# fake_proc_file PATH: covers /proc/PATH with a plain file that holds standard input.
fake_proc_file() {
    local fake=$dir/fake-proc/$1
    mkdir -p "${fake%/*}"
    cat >"$fake"
    mount --bind "$fake" "$root/proc/$1"
}

mount_proc() {
    local sysctl
    mount -t proc proc "$root/proc"
    # Of the sysctls, only net.* is the guest's own to write.
    mount --bind "$root/proc/sys" "$root/proc/sys"
    mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
    mount -o remount,bind,ro "$root/proc/sys"
    for sysctl in "${FAKED_SYSCTLS[@]}"; do
        fake_proc_file "sys/$sysctl" <"/proc/sys/$sysctl"
    done
    head -n 1 /proc/swaps | fake_proc_file swaps
    [[ ! -e /proc/sysrq-trigger ]] || fake_proc_file sysrq-trigger </dev/null
}

mount_dev() {
    local dev=$root/dev device
    mount -t tmpfs -o mode=755 tmpfs "$dev"
    for device in full null random tty urandom zero; do
        cp -a "/dev/$device" "$dev/"
    done
    # The kubelet has to open kmsg. A FIFO there would hang systemd's generators.
    cp -a /dev/null "$dev/kmsg"
    mkdir "$dev"/{pts,shm}
    mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts "$dev/pts"
    ln -s pts/ptmx "$dev/ptmx"
    touch "$dev/console"
    mount --bind "$dir/console.log" "$dev/console"
}

mount_cgroup_v1() {
    local top=$root/sys/fs/cgroup controllers options controller
    mount -t tmpfs -o mode=755 tmpfs "$top"
    while IFS=: read -r _ controllers _; do
        [[ -n $controllers ]] || continue
        options=${controllers/name=/none,name=}
        controllers=${controllers#name=}
        mkdir "$top/$controllers"
        mount -t cgroup -o "$options" cgroup "$top/$controllers"
        for controller in ${controllers//,/ }; do
            [[ -e $top/$controller ]] || ln -s "$controllers" "$top/$controller"
        done
    done </proc/self/cgroup
    mount -o remount,ro "$top"
    # systemd would make a kernel-wide hierarchy for each controller that has none.
    awk '$2 != 0' /proc/cgroups | fake_proc_file cgroups
}

become_systemd() {
    hostname "$(<"$root/etc/hostname")"
    cd "$root"
    pivot_root . mnt
    cd /
    hash -r
    umount --lazy /mnt
    mount --make-rshared /
    exec env -i container=labctl-rig /opt/rig/bin/fence /usr/lib/systemd/systemd "$@"
}

# A cgroup namespace is rooted where its maker stands, so it has to come after the move.
if [[ ${2:-} != --in-cgroup ]]; then
    join_group "guest-$name"
    connect_to_hub
    # /proc is still the host's, so this is the pid that the host knows us by.
    read -r host_pid _ </proc/self/stat
    echo "$host_pid" >"$LABCTL_RIG/pids/guest-$name"
    exec unshare --cgroup "$0" "$name" --in-cgroup
fi

mount_disk
mount_proc
mount_dev
mount -t sysfs -o ro sysfs "$root/sys"
if host_has_only_cgroup_v2; then
    mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
    become_systemd
else
    mount_cgroup_v1
    become_systemd systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1
fi
