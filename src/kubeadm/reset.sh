# shellcheck shell=bash
# Takes the lab's cluster off a host. Each step can be repeated.

# Where the user's kubectl on the control plane finds the cluster.
kube_folder() {
    echo "$(getent passwd "$LOGIN_UID" | cut -d: -f6)/.kube"
}

# Removes the kubeconfigs that lead to the lab's cluster and to no other.
remove_kubeconfigs() {
    local file
    [[ -s $STATE/ca.crt ]] || return 0
    for file in "$(kube_folder)"/{config,labctl.conf}; do
        if [[ -f $file && $(grep -c '^ *server:' "$file") == 1 ]] &&
            grep -qF "$(base64 --wrap=0 "$STATE/ca.crt")" "$file"; then
            rm "$file"
        fi
    done
}

# Deletes the chains of kube-proxy, the kubelet and labctl, and the jumps to them.
remove_chains() {
    has "$1-save" || return 0
    "$1-save" | awk '
        /^\*/ { print }
        /^:(KUBE|LABCTL)-/ { print; doomed = doomed "-X " substr($1, 2) "\n" }
        /^-A/ && $2 !~ /^(KUBE|LABCTL)-/ && / -[jg] (KUBE|LABCTL)-/ { sub(/^-A/, "-D"); print }
        /^COMMIT/ { print doomed $0; doomed = "" }
    ' | "$1-restore" --wait --noflush
}

remove_pod_network() {
    local unit=/etc/systemd/system/labctl-pod-network.service file link
    if [[ -e $unit ]]; then
        systemctl disable --now "${unit##*/}"
    fi
    rm -f "$unit" /usr/local/sbin/labctl-pod-network "$STATE"/{routes,manifest}

    # Preflight found this folder and these routes unused, so what is there came with the cluster.
    for file in /etc/cni/net.d/*.{conf,conflist,json}; do
        [[ $file == *podman* || $file == *nerdctl* ]] || rm "$file"
    done
    rm -rf /run/labctl-ipam /var/lib/cni/networks/cbr0 /run/flannel
    for link in cni0 flannel.1; do
        [[ ! -e /sys/class/net/$link ]] || ip link delete "$link"
    done
    ip route flush root "$POD_NETWORK"
    remove_chains iptables
    # A kernel without IPv6 has no such rules to list.
    [[ ! -e /proc/net/if_inet6 ]] || remove_chains ip6tables
}

# The caller has made sure that the cluster is not foreign.
reset_cluster() {
    if [[ -n $(cluster_sign) ]]; then
        # From here on an interruption leaves what counts as a partial cluster of ours.
        if [[ -s $LIVE_CA ]] && ! cmp -s "$LIVE_CA" "$STATE/ca.crt"; then
            cp "$LIVE_CA" "$STATE/ca.crt"
        fi
        rm -f "$STATE/built"
        systemctl start containerd
        # With no kubeconfig, kubeadm does not wait on an API server that may be gone.
        kubeadm reset --force --cri-socket "$CRI_SOCKET" --kubeconfig "$STATE/none"
        rm -rf /var/lib/etcd/member
    fi
    if [[ -e $STATE/ca.crt ]]; then
        remove_kubeconfigs
        remove_pod_network
    fi
    rm -rf "$STATE"/{built,ca.crt,pki} "$COPIES/saved"
}

# Makes way for kubeadm init or join.
clear_for_kubeadm() {
    case $(cluster_state) in
    foreign) fail "the host holds a cluster that this lab did not build" ;;
    partial | built) say "clearing what an earlier attempt left" ;;
    esac
    reset_cluster
}
