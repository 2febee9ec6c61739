apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: doomed
spec:
  storageClassName: built-in
  accessModes: [ReadWriteOnce]
  volumeMode: Block
  resources:
    requests: {storage: 1Gi}
