apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: claim-beta
  annotations:
    volume.beta.kubernetes.io/storage-class: fast
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
