apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: by-hand
provisioner: example.com/by-hand
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: handmade
spec:
  storageClassName: by-hand
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
