# shellcheck shell=bash
# Lets $PUBLIC_KEY log in as this user, and reports how another node reaches this one.
set -eu
umask 077
mkdir -p ~/.ssh
keys=~/.ssh/authorized_keys
if ! grep -qsF "$PUBLIC_KEY" "$keys"; then
    [[ ! -s $keys || -z $(tail -c 1 "$keys") ]] || echo >>"$keys"
    echo "$PUBLIC_KEY" >>"$keys"
fi
read -r _ _ address port <<<"$SSH_CONNECTION"
echo "address $address"
echo "port $port"
echo "user $(id -un)"
for key in /etc/ssh/ssh_host_*_key.pub; do
    echo "host-key $(cut -d' ' -f1,2 "$key")"
done
