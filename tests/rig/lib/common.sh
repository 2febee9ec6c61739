# shellcheck shell=bash
# Messages, waiting, and the host's prerequisites.

say() {
    echo "rig: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# wait_until SECONDS COMMAND...: fails if COMMAND has not succeeded in time.
wait_until() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

# Prints the folder that holds the builds and the runs.
rig_dir() {
    realpath --canonicalize-missing "${LABCTL_RIG_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/labctl-rig}"
}

require_supported_host() {
    [[ $(uname -sm) == "Linux x86_64" ]] || die "the rig needs Linux on x86-64"
    ((EUID == 0)) || die "the rig needs root, to make namespaces and cgroups"
    # Overlay mount options and ssh configs give these characters a meaning.
    [[ $(rig_dir) != *[[:space:],:%]* ]] ||
        die "set LABCTL_RIG_DIR to a path without spaces, commas, colons or percent signs"
}
