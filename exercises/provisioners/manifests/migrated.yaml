apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: in-tree
provisioner: kubernetes.io/gce-pd
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: migrated
spec:
  storageClassName: in-tree
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
