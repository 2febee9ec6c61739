#!/bin/bash
# Fetches Kubernetes, the CNI plugins, CoreDNS and kind from conda-forge.
set -euo pipefail

if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH. Install it: the rig takes Kubernetes from conda-forge." >&2
    exit 1
fi

create_environment() {
    micromamba create --yes --quiet --prefix "$PWD/$1" --override-channels -c conda-forge "${@:2}"
}

for version in $(<"$RIG_SOURCE/kubernetes-versions"); do
    create_environment "kubernetes-$version" kubernetes-{server,node,client}="$version"
done
create_environment addons cni-plugins=1.3.0 coredns=1.8.4
create_environment kind kubernetes-kind=0.31.0
