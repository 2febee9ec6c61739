# shellcheck shell=bash
# Joins a worker to the cluster whose CA is $CA.
take_turn_as_owner
clear_for_kubeadm
say "running kubeadm join"

printf %s "$CA" | put "$STATE/ca.crt"
sync "$STATE/ca.crt"
put "$STATE/kubeadm.yaml" <<<"$CONFIG"

# The token is in this file alone, in memory, and only while kubeadm runs.
trap 'rm -f "$DISCOVERY_FILE"' EXIT
(umask 077 && printf %s "$DISCOVERY" >"$DISCOVERY_FILE")
kubeadm join --config /var/lib/labctl/kubeadm.yaml
touch "$STATE/built"
