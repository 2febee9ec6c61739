# shellcheck shell=bash
# Installs the service that keeps the routes to the other nodes' pods.
take_turn_as_owner

put /usr/local/sbin/labctl-pod-network <<<"$KEEPER"
put /etc/systemd/system/labctl-pod-network.service <<UNIT
[Unit]
Description=Routes and masquerade for the pods of a labctl lab
Wants=network-online.target
After=network-online.target
Before=kubelet.service
StartLimitIntervalSec=0

[Service]
ExecStartPre=/bin/bash /usr/local/sbin/labctl-pod-network once $POD_NETWORK $ROUTES
ExecStart=/bin/bash /usr/local/sbin/labctl-pod-network keep $POD_NETWORK $ROUTES
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
UNIT
systemctl enable --quiet labctl-pod-network
if ! systemctl restart labctl-pod-network; then
    journalctl --unit labctl-pod-network --lines 10 --no-pager --output cat
    fail "\`systemctl restart labctl-pod-network\` failed"
fi
put "$STATE/routes" <<<"$POD_NETWORK $ROUTES"
