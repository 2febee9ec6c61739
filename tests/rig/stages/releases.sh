#!/bin/bash
# Lays out containerd and runc as their GitHub releases are, under fixed version numbers.
set -euo pipefail

containerd_version=2.3.4
runc_version=1.4.3

export GNUPGHOME=$STAGE_KEYS/gnupg
trap 'gpgconf --kill gpg-agent' EXIT

release_containerd() (
    local folder=containerd/containerd/releases/download/v$containerd_version
    local archive=containerd-$containerd_version-linux-amd64.tar.gz
    mkdir -p "$folder"
    cd "$folder"
    tar --create --directory="$STAGE_DEBIAN_TESTING" --exclude=bin/runc bin | gzip --fast >"$archive"
    sha256sum "$archive" >"$archive.sha256sum"
)

release_runc() (
    local folder=opencontainers/runc/releases/download/v$runc_version
    mkdir -p "$folder"
    cd "$folder"
    cp "$STAGE_DEBIAN_TESTING/bin/runc" runc.amd64
    # Upstream signs one list for all architectures, so a client has to pick its line.
    {
        sha256sum runc.amd64
        printf '%064d  runc.arm64\n' 0
    } | gpg --batch --clearsign --output runc.sha256sum
)

release_containerd
release_runc
