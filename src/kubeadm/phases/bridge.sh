# shellcheck shell=bash
# Gives this node's pods a bridge and addresses from $POD_RANGE.
take_turn_as_owner

# This file makes the node Ready, and CoreDNS starts. If it did so before kube-proxy,
# its first call to the API would go astray and take half a minute to time out.
say "waiting for kube-proxy"
retry 20 kube_proxy_has_synced || true

put "$CNI_FILE" <<JSON
{
  "cniVersion": "0.4.0",
  "name": "labctl",
  "plugins": [
    {
      "type": "bridge",
      "bridge": "cni0",
      "isDefaultGateway": true,
      "hairpinMode": true,
      "mtu": $(<"/sys/class/net/$(ip -4 -oneline address show to "$ADDRESS" | awk '{ print $2; exit }')/mtu"),
      "ipam": {"type": "host-local", "dataDir": "/run/labctl-ipam", "ranges": [[{"subnet": "$POD_RANGE"}]]}
    },
    {"type": "portmap", "capabilities": {"portMappings": true}}
  ]
}
JSON
