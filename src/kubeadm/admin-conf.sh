# shellcheck shell=bash
[[ -s /etc/kubernetes/admin.conf ]] ||
    fail "there is no kubeadm control plane here" "for a cluster of another kind, use \`up --kubeconfig FILE\`"
cat /etc/kubernetes/admin.conf >&3
