# shellcheck shell=bash
# Makes the host fit to be a node. What it replaces is kept for teardown.
# $PART is `whole`, or else `downloads` and later `rest`.

claim_host() {
    is_ours && return
    [[ ! -e $STATE/lab && -z $(cluster_sign) ]] || fail "somebody else has taken the host since preflight"
    mkdir -p "$STATE"
    if systemctl is-enabled --quiet kubelet 2>/dev/null; then
        touch "$STATE/kubelet-was-enabled"
    fi
    put "$STATE/lab" <<<"$LAB_ID $LAB_NAME"
    sync "$STATE/lab"
}

turn_swap_off() {
    local swaps
    swaps=$(swapon --show=NAME --noheadings)
    if [[ -n $swaps ]]; then
        say "turning swap off"
        echo "$swaps" >>"$STATE/swaps"
        swapoff --all
    fi
    # This covers fstab, zram and swap partitions that systemd finds, and edits none of them.
    put /etc/systemd/system/kubelet.service.d/labctl-swap.conf <<UNIT
[Unit]
After=swap.target

[Service]
ExecStartPre=-$(command -v swapoff) --all
UNIT
}

kernel_settings() {
    local setting
    for setting; do
        [[ ! -e /proc/sys/$setting ]] || echo "$setting $(<"/proc/sys/$setting")"
    done
    # Without br_netfilter no bridged packet is filtered, and loading it turns all three on.
    [[ -d /proc/sys/net/bridge ]] || printf 'net/bridge/bridge-nf-call-%stables 0\n' ip ip6 arp
}

prepare_kernel() {
    local setting keys=(net/ipv4/ip_forward net/bridge/bridge-nf-call-iptables)
    [[ -e $STATE/sysctls ]] || kernel_settings "${keys[@]}" | put "$STATE/sysctls"
    # modprobe fails for a feature that is built in, on a host without the module index.
    grep -qw overlay /proc/filesystems || modprobe overlay
    [[ -d /proc/sys/net/bridge ]] || modprobe br_netfilter
    printf '%s\n' overlay br_netfilter | put /etc/modules-load.d/labctl.conf

    printf '%s = 1\n' "${keys[@]//\//.}" | put /etc/sysctl.d/99-labctl.conf
    for setting in "${keys[@]}"; do
        echo 1 >"/proc/sys/$setting"
    done
}

take_turn
claim_host
rm -f "$STATE/baseline"
if [[ $PART != rest ]]; then
    turn_swap_off
    prepare_kernel
fi
install_packages
[[ $PART != downloads ]] || exit 0
configure_containerd
systemctl enable --quiet --no-reload kubelet
[[ $(cluster_state) != built ]] || systemctl start kubelet
put "$STATE/baseline" <<<"$SETTINGS"
report kubeadm "$(installed_version kubeadm)"
