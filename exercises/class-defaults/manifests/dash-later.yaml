apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: dash-later
spec:
  storageClassName: ""
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
