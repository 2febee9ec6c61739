apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: claim-defaulted
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
