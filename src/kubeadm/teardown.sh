# shellcheck shell=bash
# Undoes the phases on one host. The lab's mark goes last, so that a repeat finishes the job.

restore_containerd() {
    local config=/etc/containerd/config.toml
    if grep -qs '^# Written by labctl' "$config"; then
        if [[ -e $config.before-labctl ]]; then
            mv "$config.before-labctl" "$config"
        else
            rm "$config"
        fi
    fi
    if [[ -e $STATE/upstream-files ]]; then
        systemctl disable --now containerd || true
        xargs --arg-file="$STATE/upstream-files" --delimiter='\n' rm -f
        systemctl daemon-reload
        # The distribution's own, which the upstream one stood in front of.
        [[ ! -x /usr/bin/containerd ]] || systemctl enable --now containerd
    elif has containerd; then
        systemctl try-restart containerd || note "containerd does not start with its earlier config"
    fi
}

restore_kernel() {
    local setting value swap
    rm -f /etc/sysctl.d/99-labctl.conf /etc/modules-load.d/labctl.conf
    while read -r setting value; do
        [[ ! -e /proc/sys/$setting ]] || echo "$value" >"/proc/sys/$setting"
    done < <(recall sysctls)
    while read -r swap; do
        grep -qF "$swap " /proc/swaps || swapon "$swap" || note "could not turn the swap at $swap back on"
    done < <(recall swaps)
}

restore_kubelet() {
    rm -f /etc/systemd/system/kubelet.service.d/labctl-swap.conf
    rmdir /etc/systemd/system/kubelet.service.d 2>/dev/null || true
    has kubelet || return 0
    systemctl stop kubelet
    [[ -e $STATE/kubelet-was-enabled ]] || systemctl disable --quiet --no-reload kubelet
}

take_turn
rm -rf "$COPIES"
if ! is_ours; then
    report outcome untouched
    exit
fi

if [[ $(cluster_state) == foreign ]]; then
    # That cluster depends on the baseline, so all of it stays.
    report outcome spared
else
    say "removing the cluster"
    reset_cluster
    say "restoring the host's settings"
    restore_kubelet
    restore_containerd
    restore_kernel
    rm -f /etc/apt/sources.list.d/labctl-kubernetes.list /etc/apt/keyrings/labctl-kubernetes.asc
    systemctl daemon-reload
    report outcome cleaned
fi
find "$STATE" -mindepth 1 ! -name lab -delete
rm -r "$STATE"
