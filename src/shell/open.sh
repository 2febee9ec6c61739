# shellcheck shell=bash
# Starts the lab's shell unless it runs. Prints `restarted` if an earlier one is lost.
for program in ps setsid; do
    command -v $program >/dev/null || fail "$program is not installed; it comes with procps or util-linux"
done
keeper >/dev/null && exit
[[ ! -e $FOLDER/keeper.pid ]] || echo restarted

set -e
mkdir -p "$FOLDER"
cd "$FOLDER"
rm -rf bin commands input keeper.pid shell.pid latest replaced refused jobs
mkdir bin commands
mkfifo input
printf %s "$RC" >rc

# wrap NAME LINE: puts a program of one line first on the shell's PATH.
wrap() {
    printf '#!/usr/bin/env bash\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

# A copy, which the exercise may change.
export KUBECONFIG=$FOLDER/kubeconfig
if [[ -n $ON_NODE ]]; then
    as_root=()
    ((EUID == 0)) || as_root=(sudo -n)
    "${as_root[@]}" cat /etc/kubernetes/admin.conf >kubeconfig
    for program in ssh scp; do
        real=$(command -v $program) || continue
        wrap $program "exec ${real@Q} -F ${FOLDER@Q}/ssh_config \"\$@\""
    done
    # Some hosts that are reached as root have no sudo.
    command -v sudo >/dev/null || wrap sudo 'exec "$@"'
else
    cp "$LAB_KUBECONFIG" kubeconfig
    export KUBECACHEDIR=$FOLDER/kubectl-cache
    # Credential plugins need the real home folder, whose kubeconfig must never be the fallback.
    wrap kubectl "KUBECONFIG=\${KUBECONFIG:-${KUBECONFIG@Q}} HOME=${HOME@Q} exec ${KUBECTL@Q} \"\$@\""
    for program in sudo ssh scp; do
        wrap $program "echo $program >${FOLDER@Q}/refused; echo 'labctl: $program needs a node, and did not run' >&2; exit 126"
    done
    mkdir -p scratch
    export HOME=$FOLDER/scratch
fi

cd "$HOME"
umask 022
unset LC_ALL
LABCTL_SHELL=$FOLDER LABCTL_LIMIT=$LIMIT PAGER=cat setsid --fork bash -c "$KEEPER" "labctl-shell-$LAB_ID" \
    </dev/null >/dev/null 2>&1 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
until [[ -s $FOLDER/shell.pid ]]; do
    ((SECONDS < 20)) || fail "bash did not start"
    sleep 0.01
done
