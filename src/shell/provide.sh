# shellcheck shell=bash
# Unpacks $ARCHIVE in the scratch folder and makes that the working folder, once in the shell's life.
set -e
cd "$FOLDER"
[[ ! -e provided ]] || exit 0
mkdir -p scratch
umask 022
base64 --decode <<<"$ARCHIVE" | tar --extract --no-same-owner --directory scratch
# The originals may be read-only, and the copies are there to be worked on.
chmod -R u+w scratch
# shellcheck disable=SC2016
[[ -z $ON_NODE ]] || echo 'cd "$LABCTL_SHELL/scratch"' 1<>input
: >provided
