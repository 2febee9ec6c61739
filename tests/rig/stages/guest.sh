#!/bin/bash
# Makes the layer that lies over the Debian root and turns it into a rig guest.
set -euo pipefail

cp -r --no-preserve=mode "$RIG_SOURCE/guest/files/." .
gcc -O2 -Wall -static -o opt/rig/bin/fence "$RIG_SOURCE/guest/fence.c"
chmod 755 opt/rig/bin/*
chmod 440 etc/sudoers.d/*

install -d -m 700 -o 1000 -g 1000 home/zain home/zain/.ssh
install -m 600 -o 1000 -g 1000 "$STAGE_KEYS/id.pub" home/zain/.ssh/authorized_keys

# The first copy keeps the authority trusted if a guest regenerates the bundle.
bundle=etc/ssl/certs/ca-certificates.crt
install -D -m 644 "$STAGE_KEYS/ca.crt" usr/local/share/ca-certificates/rig.crt
mkdir -p "${bundle%/*}"
cat "$STAGE_DEBIAN/rootfs/$bundle" "$STAGE_KEYS/ca.crt" >"$bundle"

masked_units=(
    # These act on the kernel or the disk, which are the host's.
    dev-hugepages.mount fstrim.timer proc-sys-fs-binfmt_misc.{automount,mount}
    sys-fs-fuse-connections.mount sys-kernel-{config,debug,tracing}.mount
    systemd-{binfmt,modules-load,pstore}.service systemd-journald-audit.socket
    # There is no terminal.
    console-getty.service getty-static.service
    # These would take the apt lock at random.
    apt-daily.timer apt-daily-upgrade.timer
)
mkdir -p etc/systemd/system
for unit in "${masked_units[@]}"; do
    ln -s /dev/null "etc/systemd/system/$unit"
done
