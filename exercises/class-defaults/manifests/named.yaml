apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: named
spec:
  storageClassName: special
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
