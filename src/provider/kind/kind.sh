# shellcheck shell=bash
# What the scripts that call kind start with. They run on the user's computer, whose bash may be 3.2.
export KIND_EXPERIMENTAL_PROVIDER

# Told of no other kubeconfig, kind edits the user's.
run_kind() {
    # A kind that was killed leaves this, and no other is running.
    rm -f "$FOLDER/kubeconfig.lock"
    "$KIND" "$@" --name "$NAME" --kubeconfig "$FOLDER/kubeconfig"
}

leftovers() {
    "$KIND_EXPERIMENTAL_PROVIDER" ps --all --quiet --filter "label=io.x-k8s.kind.cluster=$NAME"
}
