# shellcheck shell=bash
# Background processes of a run, and the namespaces that they hold.

# detach LOG COMMAND...: starts COMMAND so that it outlives the caller, and
# shares no session, open file or ignored signal with it.
detach() (
    local log=$1 path descriptor
    shift
    exec </dev/null >>"$log" 2>&1
    for path in "/proc/$BASHPID/fd/"*; do
        descriptor=${path##*/}
        ((descriptor <= 2)) || exec {descriptor}>&-
    done
    join_group support
    exec env --chdir=/ --default-signal setsid --fork "$@"
)

# recorded_pid GROUP: prints the pid of the process that holds the group's
# namespaces. Fails if it has ended, even if the number is in use again.
recorded_pid() {
    local pid
    { read -r pid <"$LABCTL_RIG/pids/$1"; } 2>/dev/null || return 1
    process_is_in_group "$pid" "$1" && [[ -e /proc/$pid/ns/net ]] && echo "$pid"
}

is_running() {
    recorded_pid "$1" >/dev/null
}

stop_group() {
    remove_group "$1"
    rm -f "$LABCTL_RIG/pids/$1"
}
