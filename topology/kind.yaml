# Real nodes in containers, on Docker or Podman. They have the pair's user and addresses,
# so that its exercises run as written. Those addresses exist only between these nodes.
version: 1
name: kind
provider: kind
kubernetes: "1.34"
ssh: {user: zain}
nodes:
  - {name: kind-cp, role: control-plane, address: 10.10.10.130}
  - {name: kind-w1, role: worker, address: 10.10.10.131}
