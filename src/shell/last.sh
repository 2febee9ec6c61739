# shellcheck shell=bash disable=SC2154
# Prints how many seconds ago the last command began, then its whole standard output. Nothing if there was none.
cd "$FOLDER" 2>/dev/null && [[ -s latest ]] || exit 0
number=$(<latest)
! keeper >/dev/null || settle
printf -v now '%(%s)T' -1
echo $((now - $(<"commands/$number.began") + 1))
[[ ! -e commands/$number.out ]] || head -c "$LIMIT" "commands/$number.out"
