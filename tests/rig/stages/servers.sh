#!/bin/bash
# Makes root/, the bare files of Debian's nginx and HAProxy with a shell and curl, for images.
set -euo pipefail

"$RIG_SOURCE/stages/bootstrap" --variant=extract --include=bash,busybox-static,curl,haproxy,nginx trixie root
rm -rf root/usr/share/{doc,locale,man} root/usr/lib/x86_64-linux-gnu/gconv root/var/{cache,lib}/* root/dev/*

for folder in bin lib lib64 sbin; do
    [[ -e root/$folder ]] || ln -s "usr/$folder" "root/$folder"
done
for applet in $(root/usr/bin/busybox --list); do
    [[ -e root/usr/bin/$applet ]] || ln -s busybox "root/usr/bin/$applet"
done
install -d -m 1777 root/tmp
mkdir -p root/{run,var/lib/nginx,var/log/nginx,etc/nginx/conf.d}
cp -r --no-preserve=mode "$RIG_SOURCE/images/servers/." root
