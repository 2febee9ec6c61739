apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: house
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
