apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: eager
spec:
  storageClassName: eager
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
