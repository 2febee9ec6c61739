# shellcheck shell=bash
# What the scripts that build and remove a cluster have in common.

STATE=/var/lib/labctl
LOCK=/run/labctl.lock
LIVE_CA=/etc/kubernetes/pki/ca.crt

# Prints one of labctl's notes about this host, or nothing.
recall() {
    [[ ! -e $STATE/$1 ]] || echo "$(<"$STATE/$1")"
}

digest() {
    [[ ! -s $1 ]] || sha256sum "$1" | cut -d' ' -f1
}

# Asks a server on this host or in the cluster.
ask() {
    curl --disable --silent --fail --noproxy '*' --connect-timeout "${SLOWNESS:-1}" --max-time $((5 * ${SLOWNESS:-1})) "$@"
}

kube_proxy_has_synced() {
    local metrics
    metrics=$(ask http://127.0.0.1:10249/metrics) &&
        grep -Eq '^kubeproxy_sync_proxy_rules_last_timestamp_seconds\S* [1-9]' <<<"$metrics"
}

# look_at_units SERVICE...: sets $units for each. systemctl is slow to start, so it is asked once.
look_at_units() {
    local line index=1
    units=()
    while read -r line; do
        if [[ -n $line ]]; then units[${!index}]+="$line "; else index=$((index + 1)); fi
    done < <(systemctl show --property=Job,ActiveState,SubState "$@" || true)
}
declare -A units=()

# A script outlives the labctl that started it, so the next one waits its turn.
take_turn() {
    exec 9>>"$LOCK"
    flock --nonblock 9 && return
    say "waiting for the script that an earlier command left running"
    flock 9
}

is_ours() {
    [[ $(recall lab) == "$LAB_ID "* ]]
}

take_turn_as_owner() {
    take_turn
    is_ours || fail "the host no longer carries this lab's mark" "run the same command again"
}

# Prints the first sign of a Kubernetes node on this host, or nothing.
cluster_sign() {
    local sign
    for sign in /etc/kubernetes/{admin.conf,kubelet.conf,manifests/*.yaml} "$LIVE_CA" /var/lib/etcd/member \
        /var/lib/rancher/{k3s,rke2}/agent /var/lib/k0s/pki /var/snap/microk8s/current; do
        [[ -e $sign ]] && echo "$sign" && return
    done
    return 0
}

# Prints none, partial, built or foreign. A cluster is told by its CA: labctl
# keeps a copy before it runs kubeadm, so one made by hand never matches.
cluster_state() {
    local live kept
    live=$(digest "$LIVE_CA")
    kept=$(digest "$STATE/ca.crt")
    if [[ -z $(cluster_sign) ]]; then
        echo none
    elif ! is_ours; then
        echo foreign
    elif [[ -n $live && $live == "$kept" && -e $STATE/built ]]; then
        echo built
    elif [[ -n $kept && ! -e $STATE/built && ${live:-$kept} == "$kept" ]]; then
        echo partial
    elif [[ -n $live && $live == "$LAB_CA" ]]; then
        # The user joined this host to the lab's cluster.
        echo built
    else
        echo foreign
    fi
}

# list_images PACKAGE_VERSION: the images that kubeadm needs.
list_images() {
    kubeadm config images list --kubernetes-version "v${1%%-*}" ${IMAGE_MIRROR:+--image-repository "$IMAGE_MIRROR"}
}
