#!/bin/bash
# Installed by labctl, and removed by its teardown.
# usage: labctl-pod-network once|keep POD_NETWORK [POD_RANGE=NODE_ADDRESS]...
set -eu

mode=$1 pods=$2
shift 2

# chain TABLE PARENT NAME RULE...
chain() {
    iptables --wait --table "$1" --check "$2" --jump "$3" 2>/dev/null && return
    printf '%s\n' "*$1" ":$3 - [0:0]" "${@:4}" "-A $2 -j $3" COMMIT | iptables-restore --wait --noflush
}

apply() {
    local route
    for route; do
        ip route replace "${route%=*}" via "${route#*=}"
    done
    chain nat POSTROUTING LABCTL-MASQUERADE "-A LABCTL-MASQUERADE -s $pods ! -d $pods -j MASQUERADE"
    # Docker and ufw set the policy for forwarded packets to DROP.
    chain filter FORWARD LABCTL-FORWARD "-A LABCTL-FORWARD -s $pods -j ACCEPT" "-A LABCTL-FORWARD -d $pods -j ACCEPT"
}

[[ $mode == keep ]] || apply "$@"

# A link that drops takes its routes with it, and a firewall that reloads takes the rules.
while [[ $mode == keep ]] && sleep 10; do
    apply "$@"
done
