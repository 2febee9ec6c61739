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
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: old-disk
  annotations:
    pv.kubernetes.io/provisioned-by: kubernetes.io/gce-pd
spec:
  storageClassName: retired
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  gcePersistentDisk: {pdName: old-disk}
