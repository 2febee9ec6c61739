apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: patient
spec:
  storageClassName: patient
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
