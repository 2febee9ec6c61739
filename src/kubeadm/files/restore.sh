# shellcheck shell=bash disable=SC2154
# Puts back the saved files, except $SPARED, and restarts what ran from the edited ones.

# Whether a server runs from a file. A manifest of any name may describe it.
runs_from() {
    case /$2 in
    /etc/kubernetes/pki/* | "/$MANIFESTS/$1.yaml" | "/$MANIFESTS/etcd.yaml" | "/etc/kubernetes/${1#kube-}.conf") ;;
    "/$MANIFESTS/"*) grep -qsx "  name: $1" "/$2" ;;
    *) return 1 ;;
    esac
}

# Left to the kubelet, the old server would go on answering for a while, and be taken for the new one.
end_server() {
    local id label=io.kubernetes
    if has ctr && [[ -S /run/containerd/containerd.sock ]]; then
        for id in $(ctr --namespace k8s.io containers list --quiet \
            "labels.\"$label.pod.namespace\"==kube-system,labels.\"$label.container.name\"==$1"); do
            ctr --namespace k8s.io tasks kill --signal KILL "$id" 2>/dev/null || true
        done
    elif has crictl; then
        crictl ps --quiet --name "^$1\$" --label $label.pod.namespace=kube-system |
            xargs --no-run-if-empty crictl stop --timeout 1 || true
    fi
}

put_back() {
    local draft=/${1%/*}/.${1##*/}.new
    mkdir -p "/${1%/*}"
    cp --archive --no-target-directory "$SAVED/files/$1" "$draft"
    [[ -L /$1 || ! -d /$1 ]] || { keep "$1" && rm -r "/${1:?}"; }
    mv --no-target-directory "$draft" "/$1"
}

keep() {
    mkdir -p "$edited"
    cp --archive --parents "$1" "$edited"
}

policy() {
    grep -s "^$1ManagerPolicy:" "$2/var/lib/kubelet/config.yaml" || true
}

take_turn_with_copies
edited=$COPIES/edited/$(date --utc +%Y%m%dT%H%M%SZ)
[[ $(copy_state) != usable ]] || compare
look_at_processes
files=() doomed=()
for file in "${changed[@]}" "${removed[@]}" "${added[@]}"; do
    [[ /$file == "$SPARED" ]] || files+=("$file")
done
for server in "${SERVERS[@]}"; do
    [[ $SPARED != */$server.yaml ]] && runs_with_other_flags "$server" && doomed+=("$server")
    for file in "${files[@]}"; do
        ! runs_from "$server" "$file" || doomed+=("$server")
    done
done

# Controllers that have long lacked their API server ask for it only twice a minute.
[[ -n ${age[kube-apiserver]:-} || ! -e /etc/kubernetes/admin.conf ]] || doomed+=(kube-controller-manager kube-scheduler)

# A kubelet that starts reads every manifest at once, and has forgotten its back-offs.
trap 'systemctl start kubelet' EXIT
systemctl stop kubelet
for manager in cpu memory; do
    # The kubelet refuses to start on the state of another policy.
    ((${#files[@]} == 0)) || [[ $(policy $manager "") == "$(policy $manager "$SAVED/files")" ]] ||
        rm -f /var/lib/kubelet/${manager}_manager_state
done
for file in "${files[@]}"; do
    [[ ! -f /$file && ! -L /$file ]] || keep "$file"
    if [[ -e $SAVED/files/$file || -L $SAVED/files/$file ]]; then put_back "$file"; else rm "/$file"; fi
done
[[ ! -d $edited ]] || report kept "$edited"
systemctl daemon-reload
[[ ! -e $SAVED/containerd && ! -e $STATE/built ]] || systemctl start containerd
for server in $(printf '%s\n' "${doomed[@]}" | sort -u); do
    end_server "$server"
done
systemctl start kubelet
trap - EXIT

say "waiting for the kubelet"
! has curl || retry 60 ask --output /dev/null http://127.0.0.1:10248/healthz ||
    note "the kubelet does not answer; \`sudo journalctl -u kubelet\` there may say why"
