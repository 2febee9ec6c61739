# shellcheck shell=bash
# The baseline's container runtime.

containerd_version() {
    containerd --version | cut -d' ' -f3 | sed 's/^v//'
}

at_least() {
    [[ $1 == [0-9]* ]] && dpkg --compare-versions "${1%%[-~+]*}" ge "$2"
}

# Prints present, distribution or upstream.
choose_containerd() {
    if [[ -e $STATE/upstream-files && ! -e $STATE/upstream-done ]]; then
        echo upstream
    elif [[ -x /usr/local/bin/containerd ]]; then
        echo present
    elif [[ $CONTAINERD_SOURCE == upstream ]]; then
        echo upstream
    elif has containerd; then
        if [[ $CONTAINERD_SOURCE == distribution ]] || at_least "$(containerd_version)" "$OLDEST_CONTAINERD"; then
            echo present
        else
            echo upstream
        fi
    elif [[ $CONTAINERD_SOURCE == distribution ]] ||
        at_least "$(apt-cache policy containerd | sed -n 's/^ *Candidate: \([0-9]*:\)\?//p')" "$OLDEST_CONTAINERD"; then
        echo distribution
    else
        echo upstream
    fi
}

# download_checked FOLDER_URL FILE SUMS_FILE
download_checked() {
    download "$1/$2" "$2"
    download "$1/$3" "$3"
    grep -E "^[0-9a-f]{64} [ *]$2\$" "$3" | sha256sum --check --strict ||
        fail "$2 does not match its published checksum" "nothing of it was installed; run the same command again"
}

install_upstream_containerd() {
    local arch archive unit=/usr/local/lib/systemd/system/containerd.service
    say "installing containerd $UPSTREAM_CONTAINERD and runc $UPSTREAM_RUNC"
    arch=$(dpkg --print-architecture)
    archive=containerd-$UPSTREAM_CONTAINERD-linux-${arch/ppc64el/ppc64le}.tar.gz
    mkdir -p "$STATE/downloads"
    cd "$STATE/downloads" || exit
    download_checked "https://github.com/containerd/containerd/releases/download/v$UPSTREAM_CONTAINERD" \
        "$archive" "$archive.sha256sum"
    download_checked "https://github.com/opencontainers/runc/releases/download/v$UPSTREAM_RUNC" \
        "runc.${arch/ppc64el/ppc64le}" runc.sha256sum

    mkdir -p staged/sbin "staged/lib/systemd/system"
    tar --extract --gzip --no-same-owner --directory=staged --file="$archive"
    install "runc.${arch/ppc64el/ppc64le}" staged/sbin/runc
    cat >"staged/${unit#/usr/local/}" <<UNIT
[Unit]
Description=containerd, installed by labctl
After=network.target local-fs.target

[Service]
Type=notify
ExecStart=/usr/local/bin/containerd
Restart=always
RestartSec=5
Delegate=yes
KillMode=process
TasksMax=infinity
OOMScoreAdjust=-999

[Install]
WantedBy=multi-user.target
UNIT

    # A file that was there before stays as it is, and so stays off the list.
    local file
    while read -r file; do
        [[ ! -e /usr/local/$file ]] || continue
        echo "/usr/local/$file" >>"$STATE/upstream-files"
        mkdir -p "/usr/local/${file%/*}"
        mv "staged/$file" "/usr/local/$file"
    done < <(find staged -type f -printf '%P\n')
    cd /
    rm -r "$STATE/downloads"
    touch "$STATE/upstream-done"
    hash -r
}

# containerd_config VERSION PAUSE_IMAGE: the whole file, since the default differs between builds.
containerd_config() {
    local runtime=io.containerd.cri.v1.runtime images=io.containerd.cri.v1.images
    local plugins='bin_dir = "/opt/cni/bin"'
    at_least "$1" 2.1 && plugins='bin_dirs = ["/opt/cni/bin"]'
    echo "# Written by labctl, whose teardown puts the earlier file back."
    if at_least "$1" 2; then
        printf 'version = 3\n[plugins."%s".pinned_images]\n  sandbox = "%s"\n' "$images" "$2"
    else
        runtime=io.containerd.grpc.v1.cri images=io.containerd.grpc.v1.cri
        printf 'version = 2\n[plugins."%s"]\n  sandbox_image = "%s"\n' "$images" "$2"
    fi
    cat <<TOML
[plugins."$images".registry]
  config_path = "/etc/containerd/certs.d"
[plugins."$runtime".cni]
  $plugins
[plugins."$runtime".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
[plugins."$runtime".containerd.runtimes.runc.options]
  SystemdCgroup = true
TOML
}

configure_containerd() {
    local config=/etc/containerd/config.toml version pause
    version=$(containerd_version)
    say "configuring containerd $version"
    at_least "$version" "$OLDEST_CONTAINERD" || note "containerd $version is older than this release supports"
    pause=$(list_images "$(installed_version kubeadm)" | grep /pause:)
    if [[ -e $config ]] && ! grep -q '^# Written by labctl' "$config"; then
        cp --archive --backup=numbered "$config" "$config.before-labctl"
    fi
    containerd_config "$version" "$pause" | put "$config"
    systemctl enable --quiet containerd
    systemctl restart containerd

    # containerd starts even when its Kubernetes plugin does not.
    ctr plugins list | awk '/cri/ { print } $2 == "cri" && $NF == "ok" { ok = 1 } END { exit !ok }' ||
        fail "containerd runs, but its CRI plugin did not load" "see \`journalctl -u containerd\` there"
}
