# shellcheck shell=bash disable=SC2154
# The rest of the shell's `kubectl`, after $folder and $real are set.
#
# A call that may make an object or read a Secret goes through labctl's relay, which sees the server's own answer.
# The relay speaks as the lab's user, so a call by anybody else, or to any other cluster, goes its own way.
suits_the_relay() {
  local word suits=1
  for word; do
    case $word in
      --) break ;;
      --kubeconfig* | --user | --user=* | --cluster | --cluster=* | --server | --server=* | -s | --token* | --client-* | \
        --certificate-authority* | --insecure* | --tls-server-name* | \
        exec | attach | cp | port-forward | proxy | debug | config | -i | -it | -ti | --stdin* | --attach* | --rm* | -w | --watch*)
        return 1
        ;;
      create | apply | run | expose | autoscale | replace | reconcile | *[Ss]ecret*) suits=0 ;;
    esac
  done
  return "$suits"
}

is_the_labs_user() {
  local word previous='' context=() view=(config view --minify --raw -o 'jsonpath={.clusters}{.users}')
  for word; do
    [[ $word != --context=* ]] || context=("$word")
    [[ $previous != --context ]] || context=(--context "$word")
    previous=$word
  done
  [[ ${#context[@]} == 0 && ${KUBECONFIG:-} == "$folder/kubeconfig" && $(<"$folder/kubeconfig") == "$(<"$folder/lab.kubeconfig")" ]] ||
    [[ $("$real" "${view[@]}" "${context[@]}") == "$("$real" "${view[@]}" --kubeconfig "$folder/lab.kubeconfig")" ]]
}

# The file outlives the labctl that wrote it, and somebody else may have the port by now.
relay_answers() {
  local answer
  read -r port password reply <"$folder/relay" &&
    { printf 'GET /%s HTTP/1.0\r\n\r\n' "$password" >&3 && read -r -t 10 -d '' answer <&3; [[ $answer == *"$reply"* ]]; } \
      3<>"/dev/tcp/127.0.0.1/$port"
}

# Of two kubeconfigs that name a cluster, the first counts. The same address keeps kubectl's cache.
point_at_the_relay() {
  local cluster server
  [[ $folder/relay.kubeconfig -nt $folder/relay ]] && return
  [[ -s $folder/cluster ]] || "$real" config view --minify --kubeconfig "$folder/lab.kubeconfig" \
    -o 'jsonpath={.clusters[0].cluster.server} {.clusters[0].name}' >"$folder/cluster"
  read -r server cluster <"$folder/cluster"
  server=${server#*://}
  (
    umask 077
    printf '{"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "%s", "cluster": {"server": "%s", "proxy-url": "%s"}}]}' \
      "$cluster" "http://${server%%/*}" "http://labctl:$password@127.0.0.1:$port" >"$folder/relay.kubeconfig.$$"
  ) && mv "$folder/relay.kubeconfig.$$" "$folder/relay.kubeconfig"
}

# A prompt that labctl types at reads a pipe, and a pipe cannot attach to a container that has a terminal.
if [[ -n ${LABCTL_NO_TTY:-} ]]; then
  words=()
  while (($#)) && [[ $1 != -- ]]; do
    case $1 in
      -it | -ti) words+=(-i) ;;
      -t | --tty | --tty=true) ;;
      *) words+=("$1") ;;
    esac
    shift
  done
  set -- "${words[@]}" "$@"
fi

if suits_the_relay "$@" && { is_the_labs_user "$@" && relay_answers && point_at_the_relay; } 2>/dev/null </dev/null; then
  export KUBECONFIG=$folder/relay.kubeconfig:${KUBECONFIG:-$HOME/.kube/config}
fi
exec "$real" "$@"
