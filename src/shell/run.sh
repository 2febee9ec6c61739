# shellcheck shell=bash disable=SC2154
# Has the lab's shell run $COMMAND for at most $SECONDS_ALLOWED. Prints a line of JSON, then the command's output.
keeper >/dev/null || fail "the lab's shell has ended"
cd "$FOLDER" || exit
settle

((++number))
file=commands/$number
printf '%s\n' "$COMMAND" >"$file"
printf '%(%s)T\n' -1 >"$file.began"
rm -f refused "$file".{out,err}.pipe
mkfifo "$file".{out,err}.pipe
path=\"\$LABCTL_SHELL/$file\"
trap 'stop "$number"; exit 130' INT
echo "$number" >latest
# An interrupt discards the rest of the shell's line, so the end is reported on another.
echo "labctl_begin $path; . $path </dev/null >$path.out.pipe 2>$path.err.pipe
labctl_end $path" 1<>input

SECONDS=0
exit_code=''
for ((tick = 1; ; tick++)); do
    has_ended "$number" && exit_code=$(<"$file.exit") && break
    ((SECONDS <= SECONDS_ALLOWED)) || break
    [[ -p input ]] || fail "the lab's shell was closed"
    # Output without end is not worth waiting for.
    ((tick % 100 || tick < 500)) || [[ -z $(find "$file".{out,err} -size "+${LIMIT}c") ]] || break
    sleep 0.01
done
stop "$number"
await_output "$number"

replaced=false refused=''
[[ ! -e replaced ]] || replaced=true
[[ ! -e refused ]] || refused=\"$(<refused)\"
rm -f replaced "$file"
echo "{\"exit\": ${exit_code:-null}, \"replaced\": $replaced, \"refused\": ${refused:-null}}"
unread "$file.out"
unread "$file.err" >&2
