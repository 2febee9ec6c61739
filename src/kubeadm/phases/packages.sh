# shellcheck shell=bash
# The baseline's dealings with apt.

export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
KUBERNETES_PACKAGES=(kubelet kubeadm kubectl)

# Runs apt or dpkg as soon as nothing else holds their locks. apt's own
# patience does not cover `update`, and does not say whom it waits for.
patiently() {
    local output holder
    until output=$("$@" 2>&1 9>&-); do
        if ! grep -Eq 'Could not get lock|locked by' <<<"$output"; then
            echo "$output"
            return 1
        fi
        holder=$(sed -n 's/.*\(held by process [^)]*)\).*/, \1/p' <<<"$output" | head -n 1)
        say "waiting for the apt lock$holder"
        sleep 1
    done
    echo "$output"
}

installed_version() {
    dpkg-query --show --showformat='${db:Status-Status} ${Version}\n' "$1" 2>/dev/null |
        sed -n 's/^installed //p' || true
}

update_package_lists() {
    # A restart in the middle of an install leaves dpkg with unfinished work.
    if [[ -n $(ls -A /var/lib/dpkg/updates) ]]; then
        patiently dpkg --configure --pending --force-confold || fail "\`dpkg --configure --pending\` failed"
    fi
    say "reading the package lists"
    # Somebody else's broken source fails the update, yet need not fail the install.
    patiently apt-get update || true
}

apt_install() {
    say "installing ${*%%=*}"
    patiently apt-get install --yes --no-install-recommends --no-remove --allow-downgrades \
        --allow-change-held-packages -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confold "$@" ||
        fail "\`apt-get install $*\` failed"
}

download() {
    curl --fail --silent --show-error --location --connect-timeout 20 --speed-limit 100 --speed-time 60 \
        --retry 2 --output "$2" "$1" || fail "\`curl $1\` failed" "${3:-}"
}

add_kubernetes_source() {
    local list=/etc/apt/sources.list.d/labctl-kubernetes.list key=/etc/apt/keyrings/labctl-kubernetes.asc
    rm -f "$list"
    # apt refuses to work with one repository under two keys.
    if grep -Ehs '^[^#]' /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources} |
        grep -F "${REPOSITORY%/}"; ((PIPESTATUS[1] == 0)); then
        return
    fi
    mkdir -p "${key%/*}"
    download "${REPOSITORY}Release.key" "$key" \
        "the host must reach this repository, or the one under \`mirrors:\` in the topology"
    put "$list" <<<"deb [signed-by=$key] $REPOSITORY /"
}

install_packages() {
    local package present wanted=()
    for package in "${KUBERNETES_PACKAGES[@]}"; do
        present=$(installed_version "$package")
        # shellcheck disable=SC2053 # The version is a pattern.
        [[ $present != $PACKAGE_VERSION ]] || continue
        [[ -z $present ]] || note "$package $present is replaced, and teardown does not bring it back"
        wanted+=("$package=$PACKAGE_VERSION")
    done
    if ! has curl || [[ ! -s /etc/ssl/certs/ca-certificates.crt ]]; then
        update_package_lists
        apt_install curl ca-certificates
    fi
    if ((${#wanted[@]})) || ! has containerd; then
        add_kubernetes_source
        update_package_lists
    fi

    local runtime
    runtime=$(choose_containerd)
    [[ $runtime != distribution ]] || wanted+=(containerd)
    ((${#wanted[@]} == 0)) || apt_install "${wanted[@]}"
    patiently apt-mark hold "${KUBERNETES_PACKAGES[@]}" || fail "\`apt-mark hold\` failed"
    [[ $runtime != upstream ]] || install_upstream_containerd
}
