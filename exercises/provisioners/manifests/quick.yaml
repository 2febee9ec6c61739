apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quick
spec:
  storageClassName: built-in
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
