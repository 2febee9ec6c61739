apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: shared
spec:
  storageClassName: built-in
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
