# shellcheck shell=bash
# labctl-addresses once|keep ADDRESS=CONTAINER...: gives this node $ADDRESS, and routes to the others'.
# All of kind's clusters share one network. So the address is on loopback, where no other lab's node asks for it.

route() {
    local gateway
    read -r gateway _ < <(getent ahostsv4 "${1#*=}")
    # Without a route, packets for the address would leave for whoever really has it.
    ip route replace "${1%=*}/32" via "$gateway" 2>/dev/null || ip route replace unreachable "${1%=*}/32"
}

[[ -z $ADDRESS ]] || ip address replace "$ADDRESS/32" dev lo scope host
while :; do
    for peer in "${@:2}"; do
        route "$peer"
    done
    [[ $1 == keep ]] || exit 0
    # A container that restarts gets another address.
    sleep 5
done
