# shellcheck shell=bash
# Checks from the node itself what the API server can only repeat from hearsay.

check() {
    retry 3 "${@:2}" >/dev/null && return
    report missing "$1"
    exit
}

check "the kubelet to answer" ask http://127.0.0.1:10248/healthz
check "kube-proxy to write its rules" kube_proxy_has_synced
for pod in $DNS_PODS; do
    check "a way to the CoreDNS pod at $pod" ask "http://$pod:8080/health"
done
check "the DNS service at $DNS_SERVICE to answer" ask "http://$DNS_SERVICE:9153/metrics"
