apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: unset-last
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
