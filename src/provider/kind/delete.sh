# shellcheck shell=bash
# Removes the containers in $ONLY, or else all that carry the cluster's name.
if [[ -z $ONLY && -x $KIND ]]; then
    # Only kind knows of the volumes that it makes on Podman.
    run_kind delete cluster
    exit
fi
doomed=${ONLY:-$(leftovers)}
# shellcheck disable=SC2086 # A list of ids.
[[ -z $doomed ]] || "$KIND_EXPERIMENTAL_PROVIDER" rm --force --volumes $doomed
