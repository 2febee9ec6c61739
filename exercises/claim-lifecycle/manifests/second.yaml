apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: second
spec:
  storageClassName: retained
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
