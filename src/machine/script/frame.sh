# shellcheck shell=bash
# Runs $SCRIPT for at most $DEADLINE seconds, between marks that set its output
# apart from whatever the login printed.

# When labctl goes away, tee goes on reading, so the script runs to its end.
exec > >(tee -p /dev/null) 2> >(tee -p /dev/null >&2)

mark() {
    echo "$MARK $*"
    echo "$MARK $*" >&2
}

# The script arrives through a pipe, since arguments are there for anyone to read.
# shellcheck disable=SC2016
shell=(timeout --kill-after=2 "$DEADLINE" bash --norc -c 'eval "$(cat)"')
if [[ $PRIVILEGE == root ]]; then
    printf -v SCRIPT 'LOGIN_UID=%q SSH_CONNECTION=%q\n%s' "$EUID" "${SSH_CONNECTION:-}" "$SCRIPT"
    ((EUID == 0)) || shell=(sudo -n -- "${shell[@]}")
fi

mark begin
printf '%s\n' "$SCRIPT" | "${shell[@]}"
mark end $?
