# shellcheck shell=bash
# Checks from the node itself what the API server can only repeat from hearsay.

check() {
    retry 3 "${@:2}" >/dev/null && return
    report missing "$1"
    exit
}

kubelet=http://127.0.0.1:10248/healthz
service=http://$DNS_SERVICE:9153/metrics
declare -A pods=()
for pod in $DNS_PODS; do
    pods[$pod]=http://$pod:8080/health
done

# curl is slow to start, so one asks them all. The checks below name what is missing.
if kube_proxy_has_synced && ask --fail-early "$kubelet" "${pods[@]}" "$service" >/dev/null; then
    exit
fi

check "the kubelet to answer" ask "$kubelet"
check "kube-proxy to write its rules" kube_proxy_has_synced
for pod in $DNS_PODS; do
    check "a way to the CoreDNS pod at $pod" ask "${pods[$pod]}"
done
check "the DNS service at $DNS_SERVICE to answer" ask "$service"
