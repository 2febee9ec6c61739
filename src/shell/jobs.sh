# shellcheck shell=bash
# Prints what background jobs have written since their commands returned.
cd "$FOLDER" || exit
for ((number = 1; number <= $(<latest); number++)); do
    file=commands/$number
    [[ $file.out -ot $file.out.seen ]] || unread "$file.out"
    [[ $file.err -ot $file.err.seen ]] || unread "$file.err" >&2
done
