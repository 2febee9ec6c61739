apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dash
spec:
  storageClassName: ""
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
