# shellcheck shell=bash disable=SC2154
# Reads how the node's files and servers stand, and changes nothing.

# Whether a server has been started in the last $2 seconds, and has ended.
has_crashed() {
    local log
    [[ -z ${age[$1]:-} ]] || return 1
    for log in /var/log/pods/kube-system_"$1"-*/"$1"/*.log; do
        [[ -s $log ]] && (($(stat --format=%W "$log") >= EPOCHSECONDS - $2)) && return
    done
    return 1
}

copy=$(copy_state)
report copy "$copy"
report ca "$(digest "$LIVE_CA")"
[[ -n $(cluster_sign) ]] || report vacant true
if [[ $copy == usable ]]; then
    compare
    report changed "${changed[@]/#//}"
    report removed "${removed[@]/#//}"
    report added "${added[@]/#//}"
fi

look_at_processes
edited=$({ tracked / -printf '%C@\n'; stat --format=%Z "/$MANIFESTS" 2>/dev/null || true; } | sort -n | tail -1)
edited=${edited%.*}
edited=$((EPOCHSECONDS - ${edited:-0}))
kubelet_age=${age[kubelet]:-0}
report edited-ago "$edited"
report kubelet-age "$kubelet_age"

# Without a copy, only a cluster that the lab built is labctl's to start.
if [[ $copy == usable ]] || [[ $(cluster_state) == built ]]; then
    report mendable true
fi
look_at_units containerd kubelet
for service in containerd kubelet; do
    [[ $service == kubelet || -e $SAVED/containerd || -e $STATE/built ]] || continue
    # A host that still boots has a job for it.
    unit=${units[$service]:-}
    [[ $unit =~ Job=[0-9] || ! $unit =~ ActiveState=(inactive|failed) ]] || report stopped $service
    [[ $unit != *SubState=auto-restart* ]] || report failing $service
done

for server in "${SERVERS[@]}"; do
    manifest=$MANIFESTS/$server.yaml
    [[ -e /$manifest || -e $SAVED/files/$manifest || ($server == kube-apiserver && -e /etc/kubernetes/admin.conf) ]] || continue
    report server "$server ${age[$server]:-none}"
    if [[ ! -e /$manifest ]] || has_crashed "$server" $((edited < kubelet_age ? edited : kubelet_age)); then
        report failing "$server"
    elif [[ $copy == usable && " ${changed[*]} " != *" $manifest "* ]]; then
        ! runs_with_other_flags "$server" || report stale "$server"
    else
        ! predates_its_manifest "$server" || report stale "$server"
    fi
done

flag=encryption-provider-config
if [[ $copy == usable ]] && ! grep -qs -- "--$flag=" "$SAVED/files/$MANIFESTS/kube-apiserver.yaml"; then
    config=$(grep -soP -m1 -- "^[^#]*--$flag=\K[^\s\"']+" "/$MANIFESTS/kube-apiserver.yaml" || true)
    if [[ -f $config ]] && ! grep -Eq '^[^#]*(configmaps|\*\.)' "$config"; then
        report encrypts secrets
    elif [[ -n $config ]]; then
        report encrypts more
    fi
    [[ -z $config ]] || ! grep -qsa k8s:enc: /var/lib/etcd/member/snap/db || report encrypted true
fi
