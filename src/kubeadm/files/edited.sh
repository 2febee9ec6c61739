# shellcheck shell=bash
# Reports the edited files that were kept, as an archive without their private keys.
[[ -d $COPIES/edited ]] || exit 0
take_turn_with_copies
rm -rf "$COPIES/draft"
cp --archive "$COPIES/edited" "$COPIES/draft"
cd "$COPIES/draft" || exit
find . -name '*.key' -delete
find . -type f -exec sed -i -E 's/^( *(client-key-data|token):).*/\1 "[redacted]"/' {} +
report archive "$(tar --create --gzip . | base64 --wrap=0)"
