#!/bin/bash
# Makes the ssh identity, the stand-ins' TLS certificate and the package signing key.
set -euo pipefail

ssh-keygen -q -t ed25519 -N '' -C labctl-rig -f id

new_certificate() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 \
        -subj "/CN=labctl rig $1" -keyout "$1.key" -out "$1.crt" "${@:2}"
}

names=$(sed 's/^/DNS:/' "$RIG_SOURCE/stand-in-hosts" | paste -sd,)
new_certificate ca
new_certificate server -CA ca.crt -CAkey ca.key \
    -addext basicConstraints=CA:FALSE -addext "subjectAltName=$names"

export GNUPGHOME=$PWD/gnupg
mkdir -m 700 "$GNUPGHOME"
trap 'gpgconf --kill gpg-agent' EXIT
gpg --batch --passphrase '' --quick-generate-key signer@rig.test ed25519 sign never
