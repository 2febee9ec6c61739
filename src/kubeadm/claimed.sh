# shellcheck shell=bash
# Reports whether somebody other than this lab uses the host.
if ! is_ours && [[ -n $(recall lab)$(cluster_sign) ]]; then
    report claimed true
fi
