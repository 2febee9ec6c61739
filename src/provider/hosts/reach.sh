# shellcheck shell=bash
# cloud-init may still be adding users, mirrors and packages.
if has cloud-init && [[ ! -e /run/cloud-init/result.json ]]; then
    say "waiting for cloud-init"
    cloud-init status --wait || note "cloud-init ended with errors: see \`cloud-init status --long\` there"
fi
