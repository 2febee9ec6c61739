#!/bin/bash
# Makes v2/, a static registry with busybox, nginx and the images that kubeadm asks for.
# Each image is assembled in root/, and then published.
set -euo pipefail

sources=$RIG_SOURCE/images
libraries=usr/lib/x86_64-linux-gnu

# publish [OPTION...] REPOSITORY:TAG...
publish() {
    python3 "$sources/publish_image.py" --root root --registry v2 "$@"
    rm -r root
}

unpack_debs() {
    local package
    for package; do
        dpkg-deb --extract "$STAGE_DEBIAN/debs/$package"_*.deb root
    done
}

# Even the conda-forge programs that ldd calls static need the loader.
add_loader() {
    install -D -t root/lib64 "$STAGE_DEBIAN/rootfs/$libraries/ld-linux-x86-64.so.2"
}

add_libraries() {
    local library
    add_loader
    for library; do
        install -D -t "root/$libraries" "$STAGE_DEBIAN/rootfs/$libraries/$library"
    done
}

add_busybox() {
    local applet
    mkdir -p root/{bin,etc}
    install -d -m 1777 root/tmp
    dpkg-deb --fsys-tarfile "$STAGE_DEBIAN"/debs/busybox-static_*.deb |
        tar --extract --directory=root/bin --strip-components=3 ./usr/bin/busybox
    for applet in $(root/bin/busybox --list); do
        [[ $applet == busybox ]] || ln -s busybox "root/bin/$applet"
    done
}

# add_wrapped PROGRAM FOLDER: the wrapper of the same name goes in FOLDER.
add_wrapped() {
    add_busybox
    install -D -t root/opt "$1"
    install -D -t "root$2" "$sources/wrappers/${1##*/}"
}

publish_control_plane() {
    local version=$1 program
    for program in kube-apiserver kube-controller-manager kube-scheduler; do
        add_loader
        install -D -t root/usr/local/bin "$STAGE_CONDA/kubernetes-$version/bin/$program"
        publish --entrypoint "/usr/local/bin/$program" "$program:v$version"
    done
}

publish_kube_proxy() {
    local version=$1 tool
    unpack_debs conntrack iptables libip4tc2 libip6tc2 libnetfilter-conntrack3 libnfnetlink0 \
        libnftnl11 libxtables12
    add_libraries libc.so.6 libm.so.6 libmnl.so.0
    for tool in ip{,6}tables{,-restore,-save}; do
        ln -sf xtables-nft-multi "root/usr/sbin/$tool"
    done
    add_wrapped "$STAGE_CONDA/kubernetes-$version/bin/kube-proxy" /usr/local/bin
    publish --entrypoint /usr/local/bin/kube-proxy "kube-proxy:v$version"
}

publish_etcd() {
    dpkg-deb --extract "$STAGE_DEBIAN"/debs/etcd-server_*.deb etcd-server
    add_libraries libc.so.6
    add_wrapped etcd-server/usr/bin/etcd /usr/local/bin
    rm -r etcd-server
    publish --entrypoint /usr/local/bin/etcd etcd:{3.5.12-0,3.6.5-0}
}

publish_coredns() {
    add_libraries libc.so.6 libpthread.so.0
    add_wrapped "$STAGE_CONDA/addons/bin/coredns" /
    # kubeadm drops the coredns/ prefix when it is given another image repository.
    publish --entrypoint /coredns {coredns/,}coredns:{v1.11.1,v1.12.1}
}

publish_pause() {
    mkdir root
    gcc -Os -Wall -static -o root/pause "$sources/pause.c"
    # The older tags include containerd's own defaults.
    publish --entrypoint /pause pause:{3.8,3.9,3.10,3.10.1}
}

publish_busybox() {
    add_busybox
    publish --cmd sh {library/,}busybox:{latest,stable,1.28,1.36,1.36.1,1.37,1.37.0}
}

publish_nginx() {
    cp -a "$STAGE_SERVERS/root" root
    publish --cmd nginx library/nginx:{latest,stable,alpine,stable-alpine,1.14.2,1.16.1,1.18.0}
}

for version in $(<"$RIG_SOURCE/kubernetes-versions"); do
    publish_control_plane "$version"
    publish_kube_proxy "$version"
done
publish_etcd
publish_coredns
publish_pause
publish_busybox
publish_nginx
