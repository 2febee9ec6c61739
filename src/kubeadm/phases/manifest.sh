# shellcheck shell=bash
# Applies the topology's pod network, with the kubectl that matches the cluster.
take_turn_as_owner
printf %s "$MANIFEST" | kubectl --kubeconfig /etc/kubernetes/admin.conf --cache-dir= apply --filename - ||
    fail "\`kubectl apply\` failed on $SOURCE"
put "$STATE/manifest" <<<"$SOURCE"
