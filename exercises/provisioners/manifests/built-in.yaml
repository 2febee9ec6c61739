apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: built-in
provisioner: kubernetes.io/host-path
