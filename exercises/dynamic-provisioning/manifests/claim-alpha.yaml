apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: claim-alpha
  annotations:
    volume.alpha.kubernetes.io/storage-class: anything
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
