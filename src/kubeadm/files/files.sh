# shellcheck shell=bash disable=SC2034
# The files that a node's servers run from, and how they differ from the saved copy.

SAVED=$COPIES/saved
SERVERS=(etcd kube-apiserver kube-controller-manager kube-scheduler)
MANIFESTS=etc/kubernetes/manifests

# tracked ROOT ACTION...: runs find on the files. The kubelet ignores hidden ones.
tracked() (
    cd "$1" || exit
    find $MANIFESTS/ etc/kubernetes/{*.conf,pki/} var/lib/kubelet/{config.yaml,instance-config.yaml,kubeadm-flags.env} \
        etc/{default,sysconfig}/kubelet {etc,usr/lib}/systemd/system/kubelet.service{,.d/} \
        etc/systemd/system/multi-user.target.wants/kubelet.service \
        \( -type f -o -type l \) ! -name '.*' "${@:2}" 2>/dev/null || true
)

# fingerprint ROOT ARRAY: fills ARRAY with each file's kind, mode, owner and content.
fingerprint() {
    local -n prints=$2
    local entry
    while IFS= read -rd '' entry; do
        prints[${entry#*  }]+=${entry%%  *}
    done < <(tracked "$1" -printf '%y:%m:%U:%G:%l  %p\0' -type f -exec sha256sum --zero {} +)
}

# Sets $changed, $removed and $added. A further kubeconfig or certificate changes no server, and does not count.
compare() {
    local -A before=() now=()
    local file
    fingerprint "$SAVED/files" before
    fingerprint / now
    for file in "${!before[@]}"; do
        if [[ -z ${now[$file]:-} ]]; then
            removed+=("$file")
        elif [[ ${now[$file]} != "${before[$file]}" ]]; then
            changed+=("$file")
        fi
    done
    for file in "${!now[@]}"; do
        [[ -n ${before[$file]:-} || ($file == etc/kubernetes/* && $file != $MANIFESTS/*) ]] || added+=("$file")
    done
}
changed=() removed=() added=()

is_as_saved() {
    [[ -s $SAVED/files/$1 && $(digest "/$1") == "$(digest "$SAVED/files/$1")" ]]
}

kubeadm_build() {
    ! has kubeadm || stat --dereference --format='%s %Y' "$(command -v kubeadm)"
}

# Prints none, foreign, outdated or usable. Putting back another cluster's files, or an earlier release's, would do harm.
copy_state() {
    if [[ ! -d $SAVED ]]; then
        echo none
    elif ! is_same_cluster; then
        echo foreign
    elif [[ $(kubeadm_build) != "$(<"$SAVED/kubeadm")" ]]; then
        echo outdated
    else
        echo usable
    fi
}

# An exercise may have moved or spoilt the CA's certificate, but a new cluster shares none of these.
is_same_cluster() {
    is_as_saved "${LIVE_CA#/}" || is_as_saved etc/kubernetes/admin.conf || is_as_saved etc/kubernetes/kubelet.conf
}

# Sets $age and $commands for each program of a node that runs. Of several, all the command lines are kept.
look_at_processes() {
    local seconds program flags
    while read -r seconds program flags; do
        age[${program##*/}]=$seconds
        commands[${program##*/}]+="[$flags]"
    done < <(ps -ww -o etimes= -o args= -C etcd,kube-apiserver,kube-controller,kube-controller-manager,kube-scheduler,kubelet || true)
}
declare -A age=() commands=()

seconds_since_change() {
    echo $((EPOCHSECONDS - $(stat --format=%Z "$1")))
}

# The kubelet reads the manifests every 20 s, and a server has 30 s to end.
predates_its_manifest() {
    local since
    [[ -e /$MANIFESTS/$1.yaml && -n ${age[$1]:-} ]] || return 1
    since=$(seconds_since_change "/$MANIFESTS/$1.yaml")
    ((since < 50 && since + 1 < ${age[$1]}))
}

runs_with_other_flags() {
    [[ -e $SAVED/$1.flags && -n ${commands[$1]:-} && ${commands[$1]} != *"$(<"$SAVED/$1.flags")"* ]]
}

# The copies hold keys. A lock on their folder leaves no file on a host that labctl does not own.
take_turn_with_copies() {
    install --directory --mode=700 "$COPIES"
    exec 8<"$COPIES"
    flock --nonblock 8 && return
    say "waiting for the script that an earlier command left running"
    flock 8
}
