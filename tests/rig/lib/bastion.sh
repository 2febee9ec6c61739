# shellcheck shell=bash
# A bastion guest, and a "laptop": a network namespace whose only cable leads to the
# bastion. The laptop has no route to the other guests, and the bastion only runs sshd.

BASTION_OUTER_ADDRESS=192.0.2.1
LAPTOP_ADDRESS=192.0.2.2

start_bastion() {
    start_guests bastion "$SUBNET.2"
    create_network laptop
    connect_laptop
    cat - "$LABCTL_RIG/ssh_config" >"$LABCTL_RIG/ssh_config_bastion" <<CONFIG
Host bastion
    HostName $BASTION_OUTER_ADDRESS
    User zain

Host $SUBNET.*
    ProxyJump bastion

CONFIG
}

connect_laptop() {
    # After a restart, the old cable may not be gone yet.
    in_network laptop ip link delete to-bastion 2>/dev/null || true
    in_network laptop ip -batch - <<COMMANDS
link add to-bastion type veth peer name eth1 netns $(recorded_pid guest-bastion)
address add $LAPTOP_ADDRESS/24 dev to-bastion
link set to-bastion up
COMMANDS
    in_network guest-bastion ip -batch - <<COMMANDS
address add $BASTION_OUTER_ADDRESS/24 dev eth1
link set eth1 up
COMMANDS
}

remove_laptop() {
    stop_group laptop
    rm -f "$LABCTL_RIG/ssh_config_bastion"
}

exec_on_laptop() {
    is_running laptop || die "there is no laptop: use 'rig start-bastion'"
    exec nsenter --net="$(network_of laptop)" -- "$@"
}
