#!/bin/bash
# Takes containerd 2 and a matching runc from the Debian release after the guests' own.
set -euo pipefail

"$RIG_SOURCE/stages/bootstrap" --variant=extract --include=containerd,runc forky unpacked

mkdir bin
for program in containerd containerd-shim-runc-v2 ctr runc; do
    cp "$(PATH=unpacked/usr/bin:unpacked/usr/sbin command -v "$program")" bin/
done
rm -rf --one-file-system unpacked
