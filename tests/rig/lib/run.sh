# shellcheck shell=bash
# The life of a run. Its supervisor holds a lock on the run's folder, so a folder
# that can be locked belongs to a run that was killed.

# Seconds that the command gets to end by itself after a signal.
GRACE_PERIOD=15

run() {
    build
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM
    open_run
    create_run_cgroups
    write_ssh_config
    create_hub
    start_stand_ins
    supervise "$@"
}

open_run() {
    local runs runs_lock stage
    runs=$(rig_dir)/runs
    mkdir -p "$runs"
    # Keeps another sweep from seeing our folder before it is locked.
    exec {runs_lock}<"$runs"
    flock "$runs_lock"

    sweep_killed_runs "$runs"
    [[ -n $(ls -A "$runs") ]] || prune_store

    LABCTL_RIG=$(mktemp --directory "$runs/XXXXXXXX")
    export LABCTL_RIG
    trap close_run EXIT
    exec {RUN_LOCK}<"$LABCTL_RIG"
    flock "$RUN_LOCK"
    exec {runs_lock}<&-

    mkdir "$LABCTL_RIG"/{build,guests,pids}
    for stage in "${!STAGES[@]}"; do
        ln -s "${STAGES[$stage]}" "$LABCTL_RIG/build/$stage"
    done
}

close_run() {
    trap '' HUP INT TERM
    remove_run "$LABCTL_RIG" || say "the next run will try again to remove $LABCTL_RIG"
}

sweep_killed_runs() {
    local folder lock
    for folder in "$1"/*; do
        # A run that is just ending may have removed its folder by now.
        exec {lock}<"$folder" || continue
        if flock --nonblock "$lock"; then
            remove_run "$folder" || true
        fi
        exec {lock}<&-
    done
}

# The namespaces, and the mounts in them, go with the last of their processes.
remove_run() {
    local LABCTL_RIG=$1
    remove_group "" && rm -rf --one-file-system "$LABCTL_RIG"
}

write_ssh_config() {
    export LABCTL_RIG_SSH_CONFIG=$LABCTL_RIG/ssh_config
    install -m 600 "$LABCTL_RIG/build/keys/id" "$LABCTL_RIG/id"
    touch "$LABCTL_RIG/known_hosts"
    cat >"$LABCTL_RIG_SSH_CONFIG" <<CONFIG
Host *
    IdentityFile $LABCTL_RIG/id
    IdentitiesOnly yes
    IdentityAgent none
    BatchMode yes
    StrictHostKeyChecking accept-new
    UserKnownHostsFile $LABCTL_RIG/known_hosts
    GlobalKnownHostsFile /dev/null
    LogLevel ERROR
CONFIG
}

# Runs the command in the hub and exits with its status. It runs in the
# background because bash holds back traps while a foreground command runs.
supervise() {
    local network command_pid deadline='' status=0
    network=$(network_of hub)
    (
        exec {RUN_LOCK}<&-
        join_group command
        # bash makes a background command ignore these two.
        exec env --default-signal=INT,QUIT nsenter --net="$network" -- "$@"
    ) <&0 &
    command_pid=$!

    trap 'forward_signal HUP' HUP
    trap 'forward_signal INT' INT
    trap 'forward_signal TERM' TERM
    wait "$command_pid" || status=$?

    if [[ -n $deadline ]]; then
        trap '' HUP INT TERM
        wait_until $((deadline - SECONDS)) test ! -e "/proc/$command_pid" || remove_group command
        status=0
        wait "$command_pid" || status=$?
    fi
    exit "$status"
}

# Uses the variables of supervise.
forward_signal() {
    deadline=$((SECONDS + GRACE_PERIOD))
    # A terminal sends Ctrl-C to the command as well, and a second one could cut its cleanup short.
    if [[ $1 == INT && $(ps -o stat= -p $$) == *+* ]]; then
        return
    fi
    kill -"$1" "$command_pid" 2>/dev/null || true
}
