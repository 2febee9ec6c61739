# shellcheck shell=bash
# Ends the lab's shell with all its jobs, and removes its files and the lab's ssh key.
if leader=$(keeper); then
    # The keeper must not start another shell meanwhile.
    rm -f "$FOLDER/input"
    members=$(ps -o pid= --sid "$leader" | tr '\n' ' ')
    # shellcheck disable=SC2046,SC2086
    signal KILL $members $(descendants "$members")
    for _ in {1..200}; do
        ps -o stat= --sid "$leader" | grep -qv Z || break
        sleep 0.01
    done
fi

if [[ -n $ON_NODE ]]; then
    keys=$HOME/.ssh/authorized_keys
    if grep -qs " labctl-$LAB_ID$" "$keys"; then
        sed -i --follow-symlinks "/ labctl-$LAB_ID$/d" "$keys" || fail "cannot take the lab's key out of $keys"
    fi
fi
[[ ! -e $FOLDER ]] || chmod -R u+rwX "$FOLDER"
rm -rf "$FOLDER"
