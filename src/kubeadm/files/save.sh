# shellcheck shell=bash disable=SC2154
# Copies the files, unless there is a copy and $RENEW is false, or the node's servers are not at work on them.

is_at_work() {
    local server
    [[ -s $LIVE_CA && -n ${age[kubelet]:-} ]] || return 1
    [[ -e /etc/kubernetes/admin.conf && -e /etc/kubernetes/pki/sa.key ]] || return 0
    for server in "${SERVERS[@]}"; do
        [[ $server != etcd || -e /$MANIFESTS/etcd.yaml ]] || continue
        [[ -e /$MANIFESTS/$server.yaml && -n ${age[$server]:-} ]] && ! predates_its_manifest "$server" || return 1
    done
}

take_turn_with_copies
look_at_processes
if [[ $RENEW == true || $(copy_state) != usable ]] && is_at_work; then
    draft=$COPIES/draft
    rm -rf "$draft"
    mkdir -p "$draft/files"
    tracked / -print0 | xargs --null cp --archive --parents --target-directory="$draft/files"
    kubeadm_build >"$draft/kubeadm"
    ! systemctl is-active --quiet containerd || touch "$draft/containerd"
    for server in "${SERVERS[@]}"; do
        # Of several by one name, none is known to be the cluster's.
        [[ ${commands[$server]:-][} == *']['* ]] || echo "${commands[$server]}" >"$draft/$server.flags"
    done
    find "$draft" -type f -exec sync {} +
    rm -rf "$SAVED"
    mv "$draft" "$SAVED"
fi
report copy "$(copy_state)"
