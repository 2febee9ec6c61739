# shellcheck shell=bash
# Has the lab's shell run $COMMAND for at most $SECONDS_ALLOWED. Prints a line of JSON, then the command's output.
keeper >/dev/null || fail "the lab's shell has ended"
cd "$FOLDER" || exit

has_ended() {
    [[ -s commands/$1.exit ]]
}

# Does what Ctrl-C would, then kills what ignores that, and at last the shell. Earlier jobs are spared.
stop() {
    local shell spared round victims
    shell=$(<shell.pid)
    spared=$(grep -soE '^(\[[0-9]+\][-+]?)? +[0-9]+ ' jobs | grep -oE '[0-9]+ $' | tr -d '\n')
    for round in {1..100}; do
        if ((round % 20 == 1)); then
            mapfile -t victims < <(descendants "$shell" "$spared")
            if descendants "$(keeper)" | grep -qx "$shell"; then
                ((round < 80)) || victims+=("$shell")
                signal USR1 "$shell"
                signal INT "$shell"
            fi
            signal "$( ((round < 20)) && echo INT || echo KILL)" "${victims[@]}"
        fi
        sleep 0.05
        has_ended "$1" && return
    done
    fail "a command does not stop"
}

# A labctl that was interrupted may have left its command running.
number=0
[[ ! -s latest ]] || number=$(<latest)
((number == 0)) || has_ended "$number" || stop "$number"

((++number))
file=commands/$number
printf '%s\n' "$COMMAND" >"$file"
rm -f refused
printf -v began '%(%s)T' -1
echo "$number" >latest
# shellcheck disable=SC2016
printf 'labctl_return; . "$LABCTL_SHELL/%s" </dev/null >>"$LABCTL_SHELL/%s.out" 2>>"$LABCTL_SHELL/%s.err"\nlabctl_end %s\n' \
    "$file" "$file" "$file" "$number" 1<>input

SECONDS=0
exit_code=''
for ((tick = 1; ; tick++)); do
    has_ended "$number" && exit_code=$(<"$file.exit") && break
    ((SECONDS <= SECONDS_ALLOWED)) || break
    if ((tick % 10 == 0)); then
        [[ -p input ]] || fail "the lab's shell was closed"
        # Output without end must not fill the disk.
        [[ -z $(find "$file.out" "$file.err" -size +$((LIMIT * 16))c 2>/dev/null) ]] || break
    fi
    sleep 0.01
done
[[ -n $exit_code ]] || stop "$number"

replaced=false refused=''
[[ ! -e replaced ]] || replaced=true
[[ ! -e refused ]] || refused=\"$(<refused)\"
rm -f replaced "$file"
echo "{\"exit\": ${exit_code:-null}, \"began\": $began, \"replaced\": $replaced, \"refused\": ${refused:-null}}"
unread "$file.out"
unread "$file.err" >&2
