# shellcheck shell=bash
# What every script that runs as root starts with.
echo "$MARK root" >&2

set -Eeuo pipefail
shopt -s inherit_errexit nullglob
trap 'echo "$MARK command ${BASH_COMMAND%%$'\''\n'\''*}" >&2' ERR
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
umask 022
cd /

# Standard output is kept for `report`. All else is log.
exec 3>&1 >&2

# report KEY VALUE...: a line for each value.
report() {
    local value
    for value in "${@:2}"; do
        [[ -z $value ]] || echo "$1 $value" >&3
    done
}

say() {
    echo "$MARK say $*" >&2
}

# Something that the user should still see when the phase is over.
note() {
    echo "$MARK note $*" >&2
}

# fail MESSAGE [HINT]
fail() {
    echo "$MARK fail $1" >&2
    [[ -z ${2:-} ]] || echo "$MARK hint $2" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# Replaces a file with standard input, whole or not at all.
put() {
    local draft=${1%/*}/.${1##*/}.new
    mkdir -p "${1%/*}"
    cat >"$draft"
    mv "$draft" "$1"
}

# retry SECONDS COMMAND...
retry() {
    local deadline=$((SECONDS + $1 * ${SLOWNESS:-1}))
    until "${@:2}"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}
