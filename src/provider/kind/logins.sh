# shellcheck shell=bash
# Gives a node of kind's what exercises expect of a host: $LOGIN with sudo, ssh, and its second address.
exec 9>>/run/labctl.lock
flock 9

install_programs() {
    has sudo && has sshd && has ssh && return
    export DEBIAN_FRONTEND=noninteractive
    { apt-get update -qq && apt-get install -qq --no-install-recommends sudo openssh-server; } 9>&- ||
        fail "\`apt-get install sudo openssh-server\` failed" "the nodes must reach Debian's packages, once in each lab"
}

# give OWNER FILE: standard input becomes a file in that user's home folder.
give() {
    local home
    home=$(getent passwd "$1" | cut -d: -f6)
    install --directory --mode=700 --owner="$1" "$home/${2%/*}"
    put "$home/$2"
    chmod 600 "$home/$2"
    chown "$1" "$home/$2"
}

install_programs
id "$LOGIN" &>/dev/null || useradd --create-home --shell /bin/bash "$LOGIN"
put /etc/sudoers.d/labctl <<<"$LOGIN ALL=(ALL) NOPASSWD: ALL"
chmod 440 /etc/sudoers.d/labctl
for user in "$LOGIN" root; do
    # Without PAM, sshd takes a locked password for a locked account.
    usermod --password '*' "$user"
    give "$user" .ssh/authorized_keys <<<"$PUBLIC_KEY"
    printf %s "$PRIVATE_KEY" | give "$user" .ssh/id_ed25519
    [[ ! -e /etc/kubernetes/admin.conf ]] || give "$user" .kube/config </etc/kubernetes/admin.conf
done

# PAM's session modules need rights that a rootless engine's containers lack.
put /etc/ssh/sshd_config.d/labctl.conf <<<$'UsePAM no\nPasswordAuthentication no'
printf %s "$SSH_CONFIG" | put /etc/ssh/ssh_config.d/labctl.conf
put /usr/local/sbin/labctl-addresses <<<"$KEEPER"
put /etc/systemd/system/labctl-addresses.service <<UNIT
[Unit]
Description=The second addresses of a labctl lab's nodes

[Service]
Environment=ADDRESS=$ADDRESS
ExecStartPre=/bin/bash /usr/local/sbin/labctl-addresses once $ROUTES
ExecStart=/bin/bash /usr/local/sbin/labctl-addresses keep $ROUTES
Restart=always

[Install]
WantedBy=multi-user.target
UNIT
systemctl enable --quiet ssh labctl-addresses
systemctl restart ssh labctl-addresses
