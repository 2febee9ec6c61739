# shellcheck shell=bash
# Guests. Each has a folder, $LABCTL_RIG/guests/NAME, which is its disk, and a
# group, guest-NAME, which holds its processes while the power is on.

guest_dir() {
    echo "$LABCTL_RIG/guests/$1"
}

guest_address() {
    cat "$(guest_dir "$1")/address"
}

require_valid_name() {
    [[ $1 =~ ^[a-z0-9][a-z0-9.-]{0,62}$ ]] || die "'$1' is not a host name"
}

require_guest() {
    require_valid_name "$1"
    [[ -d $(guest_dir "$1") ]] || die "there is no guest named $1"
}

# start_guests NAME ADDRESS [NAME ADDRESS...]
start_guests() {
    local name
    local -a names=()
    (($# % 2 == 0)) || usage_error
    while (($# > 0)); do
        create_guest "$1" "$2"
        power_on "$1"
        names+=("$1")
        shift 2
    done
    for name in "${names[@]}"; do
        wait_for_boot "$name"
    done
}

create_guest() (
    local name=$1 address=$2 dir etc
    require_valid_name "$name"
    if ! [[ $address =~ ^"$SUBNET".([1-9][0-9]{0,2})$ ]] || ((BASH_REMATCH[1] < 2 || BASH_REMATCH[1] > 254)); then
        die "'$address' is not between $SUBNET.2 and $SUBNET.254"
    fi
    dir=$(guest_dir "$name")
    [[ ! -e $dir ]] || die "there is already a guest named $name"
    ! grep -qsxF "$address" "$LABCTL_RIG"/guests/*/address /dev/null || die "$address is in use"

    umask 022
    etc=$dir/changes/etc
    mkdir -p "$etc/ssh" "$dir/root"
    echo "$address" >"$dir/address"
    echo "$name" >"$etc/hostname"
    tr -d - </proc/sys/kernel/random/uuid >"$etc/machine-id"
    ssh-keygen -q -t ed25519 -N '' -C "$name" -f "$etc/ssh/ssh_host_ed25519_key"
    cat >"$etc/hosts" <<HOSTS
127.0.0.1 localhost
$address $name
$HUB_ADDRESS $(paste -sd' ' "$RIG_SOURCE/stand-in-hosts")
HOSTS
    cp -a "$LABCTL_RIG/build/debian/rootfs/var/lib" "$dir/var-lib"
)

power_on() {
    detach "$(guest_dir "$1")/console.log" \
        unshare --fork --ipc --mount --net --pid --uts "$RIG_SOURCE/guest/boot.sh" "$1"
}

power_off() {
    local dir
    dir=$(guest_dir "$1")
    stop_group "guest-$1"
    # The kernel removes a dead namespace's links too late for the next boot.
    if [[ -e $dir/address ]]; then
        in_network hub ip link delete "$(port_for "$(guest_address "$1")")" 2>/dev/null || true
    fi
}

accepts_logins() {
    local pid
    pid=$(recorded_pid "guest-$1") || return
    [[ -n $(in_network hub ssh-keyscan -T 2 -t ed25519 "$(guest_address "$1")" 2>/dev/null) ]] &&
        [[ ! -e /proc/$pid/root/run/nologin ]]
}

wait_for_boot() {
    wait_until 60 accepts_logins "$1" || {
        tail -n 30 "$(guest_dir "$1")/console.log" >&2
        die "$1 did not boot"
    }
}

destroy_guests() {
    local name
    if [[ $* == --all ]]; then
        set -- "$LABCTL_RIG"/guests/*
        set -- "${@##*/}"
    fi
    for name; do
        require_valid_name "$name"
        power_off "$name"
        rm -rf --one-file-system "$(guest_dir "$name")"
        [[ $name != bastion ]] || remove_laptop
    done
}

restart_guest() {
    require_guest "$1"
    power_off "$1"
    power_on "$1"
    wait_for_boot "$1"
    if [[ $1 == bastion ]] && is_running laptop; then
        connect_laptop
    fi
}

set_guest_link() {
    require_guest "$1"
    [[ $2 == up || $2 == down ]] || usage_error
    in_network hub ip link set "$(port_for "$(guest_address "$1")")" "$2"
}

exec_in_guest() {
    local name=$1 pid
    shift
    require_guest "$name"
    pid=$(recorded_pid "guest-$name") || die "$name is not running"
    join_group "guest-$name"
    umask 022
    exec nsenter --target "$pid" --cgroup --ipc --mount --net --pid --uts -- \
        /usr/bin/env -i HOME=/root PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin \
        /opt/rig/bin/fence "$@"
}
