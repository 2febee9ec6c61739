apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: nobody
provisioner: kubernetes.io/nope
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lost
spec:
  storageClassName: nobody
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
