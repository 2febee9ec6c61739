# shellcheck shell=bash
# Prints the numbers of the lines of $TEXT that end a command, as the bash that is to run them sees it.
mapfile -t lines <<<"$TEXT"
command=''
for index in "${!lines[@]}"; do
    line=${lines[index]}
    [[ -n $command || $line =~ [^[:space:]] ]] || continue
    command+=$line$'\n'
    # A comment goes with the next command, and PIPESTATUS and $_ last only until something else runs.
    [[ $line =~ ^[[:space:]]*# || $line =~ (^|[^\\])(\\\\)*\\$ || ${lines[index + 1]:-} =~ PIPESTATUS|\$_([^[:alnum:]_]|$) ]] && continue
    case $(bash -O extglob -n 2>&1 <<<"$command") in
    *'unexpected end of file'* | *'unexpected EOF'* | *'delimited by end-of-file'*) ;;
    *)
        echo $((index + 1))
        command=''
        ;;
    esac
done
