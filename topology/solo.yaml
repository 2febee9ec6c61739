# One Debian-family host. With no worker, the control plane is left untainted.
version: 1
name: solo
provider: ssh
kubernetes: "1.34"
ssh: {user: zain}
nodes:
  - {name: solo, role: control-plane, address: 10.10.10.180}
