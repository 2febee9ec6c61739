# shellcheck shell=bash
# The lab's shell reads this in place of ~/.bashrc.
set +o histexpand +o history
unset HISTFILE PROMPT_COMMAND TMOUT
PS1='' PS2='' LABCTL_STATUS=0
PATH=$LABCTL_SHELL/bin:$PATH
echo $$ >"$LABCTL_SHELL/shell.pid"

# A loop goes on when its child survives or outlives an interrupt. This runs once the child is gone.
trap 'kill -INT $$' USR1

# Gives a command the `$?` of the one before it.
labctl_return() {
    return "$LABCTL_STATUS"
}

# Reports the end of command $1, and the jobs that it leaves.
labctl_end() {
    LABCTL_STATUS=$?
    set +e
    jobs -l >|"$LABCTL_SHELL/jobs"
    echo "$LABCTL_STATUS" >|"$LABCTL_SHELL/commands/$1.exit"
}
