# Two Debian-family hosts that become a kubeadm cluster.
version: 1
name: pair
provider: ssh
kubernetes: "1.34"
ssh: {user: zain}
nodes:
  - {name: pair-cp, role: control-plane, address: 10.10.10.130}
  - {name: pair-w1, role: worker, address: 10.10.10.131}

# In a copy of this file, hooks can create and destroy the guests:
#
# hooks:
#   create: {host: jump, run: cd lab && tofu apply -auto-approve -var topology=pair}
#   destroy: {host: jump, run: cd lab && tofu destroy -auto-approve -var topology=pair}
