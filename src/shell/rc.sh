# shellcheck shell=bash
# The lab's shell reads this in place of ~/.bashrc.
set +o histexpand +o history
unset HISTFILE PROMPT_COMMAND TMOUT
PS1='' PS2='' LABCTL_STATUS=0
PATH=$LABCTL_SHELL/bin:$PATH
echo $$ >"$LABCTL_SHELL/shell.pid"

# A loop goes on when its child survives or outlives an interrupt. This runs once the child is gone.
trap 'kill -INT $$' USR1

# Copies a pipe into the file $1, and drops what passes the limit. With no pipe, `>/dev/stdout` would empty the file.
labctl_capture() {
    ulimit -f $((LABCTL_LIMIT / 512))
    trap '' XFSZ
    { command -p cat >>"$1" || command -p cat >/dev/null; } <"$1.pipe"
    command -p rm "$1.pipe"
}

# Prepares for the command in the file $1, which gets the `$?` of the one before it.
labctl_begin() {
    (
        labctl_capture "$1.out" &
        labctl_capture "$1.err" &
    ) </dev/null
    return "$LABCTL_STATUS"
}

# Reports that command's end, unless the keeper has, and the jobs that it leaves.
labctl_end() {
    LABCTL_STATUS=$?
    set +e
    jobs -l >|"$LABCTL_SHELL/jobs"
    [[ -s $1.exit ]] || echo "$LABCTL_STATUS" >|"$1.exit"
}
