# shellcheck shell=bash
# Runs $HOOK on its ssh host. Locking the home folder leaves no file behind.
exec 9<"$HOME"
if ! flock --nonblock 9; then
    echo "$MARK say waiting for the hook that an earlier command left running" >&2
    flock 9
fi

# What the hook leaves running must not keep the lock.
(
    exec 9<&-
    set -e
    eval "$HOOK"
)
