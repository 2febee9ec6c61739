#!/bin/bash
# hold-network.sh GROUP: prepares the new network namespace it starts in, and keeps it alive.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
source "${BASH_SOURCE[0]%/*}/lib/cgroups.sh"

join_group "$1"
ip link set lo up
# These networks are a plain switch and a plain client, whatever the host's defaults are.
sysctl --quiet --ignore net.ipv4.ip_forward=0 net.bridge.bridge-nf-call-iptables=0
echo $$ >"$LABCTL_RIG/pids/$1"
exec sleep infinity
