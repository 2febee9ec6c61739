# shellcheck shell=bash disable=SC2154
# The rest of the shell's `kubectl`, after kuberc.sh, and after $folder, $real and $real_home are set.

# Sets $verb as kubectl finds it: a flag before it takes the next word, unless it is known to take none.
find_verb() {
  verb=''
  while (($#)); do
    case $1 in
      --) return ;;
      --*=* | --insecure-skip-tls-verify | --match-server-version | --warnings-as-errors | --disable-compression) ;;
      --* | -?) shift ;;
      -*) ;;
      *) verb=$1 && return ;;
    esac
    shift
  done
}

# The relay ends with the step. A prompt that stays open goes on, and so does a job, which bash makes ignore SIGINT.
may_outlast_the_step() {
  [[ -n ${LABCTL_STAYS_OPEN:-} || -n $(trap -p INT) ]]
}

# A call goes through labctl's relay, which sees the server's own answer, unless it prints the server's address.
# The relay speaks as the lab's user, so a call by anybody else, or to any other cluster, goes its own way.
suits_the_relay() {
  local word
  case $verb in
    cluster-info | config | proxy) return 1 ;;
    attach | cp | exec | logs | port-forward | rollout | wait) ! may_outlast_the_step || return 1 ;;
  esac
  for word; do
    case $word in
      --) break ;;
      # These subcommands have a flag of their own by that name, for the subject of a binding.
      --user | --user=*) [[ " $* " =~ \ (create\ (cluster)?rolebinding|set\ subject)\  ]] || return 1 ;;
      --kubeconfig* | --cluster | --cluster=* | --server | --server=* | -s* | --token* | --client-* | \
        --certificate-authority* | --insecure* | --tls-server-name* | -v* | --v | --v=*)
        return 1
        ;;
    esac
    if [[ $word =~ ^(-[tq]*i|-A?w|--(stdin|attach|watch)) ]] && may_outlast_the_step; then
      return 1
    fi
  done
}

own_call() {
  KUBERC=off "$real" "$@"
}

is_the_labs_user() {
  local word previous='' context=() view=(config view --minify --raw -o 'jsonpath={.clusters}{.users}')
  for word; do
    [[ $word != --context=* ]] || context=("$word")
    [[ $previous != --context ]] || context=(--context "$word")
    previous=$word
  done
  [[ ${#context[@]} == 0 && ${KUBECONFIG:-} == "$folder/kubeconfig" && $(<"$folder/kubeconfig") == "$(<"$folder/lab.kubeconfig")" ]] ||
    [[ $(own_call "${view[@]}" "${context[@]}") == "$(own_call "${view[@]}" --kubeconfig "$folder/lab.kubeconfig")" ]]
}

# The file outlives the labctl that wrote it, and somebody else may have the port by now.
relay_answers() {
  local answer=''
  # A forwarded port accepts and then closes when nothing is behind it. The write must not end this script.
  trap '' PIPE
  read -r port password reply mode <"$folder/relay" &&
    { printf 'GET /%s HTTP/1.0\r\n\r\n' "$password" >&3 && read -r -t 10 -d '' answer <&3; } 3<>"/dev/tcp/127.0.0.1/$port"
  trap - PIPE
  [[ -n ${reply:-} && $answer == *"$reply"* ]]
}

# Of two kubeconfigs that name a cluster, the first counts. The same address keeps kubectl's cache.
point_at_the_relay() {
  local cluster server
  [[ $folder/relay.kubeconfig -nt $folder/relay ]] && return
  # A call beside this one must not find the file empty, or no call of the step would reach the relay.
  [[ -s $folder/cluster ]] || {
    own_call config view --minify --kubeconfig "$folder/lab.kubeconfig" \
      -o 'jsonpath={.clusters[0].cluster.server} {.clusters[0].name}' >"$folder/cluster.$$" &&
      mv "$folder/cluster.$$" "$folder/cluster"
  } || return
  read -r server cluster <"$folder/cluster"
  server=${server#*://}
  (
    umask 077
    printf '{"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "%s", "cluster": {"server": "%s", "proxy-url": "%s"}}]}' \
      "$cluster" "http://${server%%/*}" "http://labctl:$password@127.0.0.1:$port" >"$folder/relay.kubeconfig.$$"
  ) && mv "$folder/relay.kubeconfig.$$" "$folder/relay.kubeconfig"
}

find_verb "$@"

# A prompt that labctl types at reads a pipe, and a pipe cannot attach to a container that has a terminal.
if [[ -n ${LABCTL_NO_TTY:-} && $verb =~ ^(attach|debug|exec|run)$ ]]; then
  words=()
  while (($#)) && [[ $1 != -- ]]; do
    # Short flags combine, up to the first that takes a value. After `=` stands the value of the last one.
    if [[ $1 =~ ^-([iqt]*)t=.*$ || $1 =~ ^-([iqt]+)(.*)$ ]]; then
      word=-${BASH_REMATCH[1]//t/}${BASH_REMATCH[2]:-}
      [[ $word == - ]] || words+=("$word")
    elif [[ $1 != --tty && $1 != --tty=* ]]; then
      words+=("$1")
    fi
    shift
  done
  set -- "${words[@]}" "$@"
fi

# A plugin's own calls of kubectl inherit the way to the relay, which may not suit them.
[[ -z ${KUBECONFIG:-} ]] || KUBECONFIG=${KUBECONFIG#"$folder/relay.kubeconfig:"}
{ read -r users_kuberc <"$folder/users-kuberc"; } 2>/dev/null
labctl_choose_kuberc "${users_kuberc:-}" "$@"
# Credential plugins need the real home folder, whose kubeconfig must never be the fallback.
[[ -z $real_home ]] || export KUBECONFIG=${KUBECONFIG:-$folder/kubeconfig} HOME=$real_home

seen='' mode=''
[[ $verb != config ]] || seen=1
if suits_the_relay "$@" && { is_the_labs_user "$@" && relay_answers && point_at_the_relay; } 2>/dev/null </dev/null; then
  export KUBECONFIG=$folder/relay.kubeconfig:${KUBECONFIG:-$HOME/.kube/config}
  seen=1
fi
given=("$@")
# kubectl ends before it has much to collect, and the collector is a fifth of its work.
export GOGC=${GOGC:-800}

# No pod will run in this lab, so the call ends once the control plane has answered.
if [[ $mode == probe ]]; then
  words=() flag=''
  case $verb in
    attach | exec | logs | port-forward | run) flag=--pod-running-timeout=100ms ;;
    wait) flag=--timeout=0 ;;
    rollout) [[ " $* " != *" status "* ]] || flag=--timeout=100ms ;;
  esac
  while (($#)) && [[ $1 != -- ]]; do
    words+=("$1")
    shift
  done
  set -- "${words[@]}" ${flag:+"$flag"} "$@"
fi

# note STATUS: tells labctl of this call, if it runs a command now.
note() {
  local fields
  printf -v fields '%s\x1f' "$1" "$seen" "${given[@]}"
  [[ ! -e $folder/calls ]] || printf '%s\x1e' "$fields" >>"$folder/calls"
} 2>/dev/null

# A signal for a job must reach kubectl itself.
if [[ ! -e $folder/calls ]] || may_outlast_the_step; then
  labctl_exec_kubectl "$real" "$@"
fi
(labctl_exec_kubectl "$real" "$@")
status=$?
note $status
exit $status
