# shellcheck shell=bash
# Makes the cluster, unless an earlier command's kind has finished it.
[[ ! -e $FOLDER/created ]] || exit 0
if [[ -e $FOLDER/kind.yaml ]]; then
    run_kind delete cluster
fi
printf %s "$CONFIG" >"$FOLDER/kind.yaml"
run_kind create cluster --image "$IMAGE" --config "$FOLDER/kind.yaml"
: >"$FOLDER/created"
