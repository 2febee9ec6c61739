# A real control plane on this computer's loopback. There is no kubelet, so the
# nodes are only Node objects: pods are scheduled to them and never run.
version: 1
name: local
provider: local
kubernetes: "1.34.3"
nodes:
  - {name: local-cp, role: control-plane}
  - {name: local-w1, role: worker}
