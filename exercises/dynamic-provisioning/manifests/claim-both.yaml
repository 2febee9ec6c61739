apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: claim-both
  annotations:
    volume.beta.kubernetes.io/storage-class: fast
spec:
  storageClassName: slow-does-not-exist
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
