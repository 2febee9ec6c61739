apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tuned
spec:
  storageClassName: by-hand
  volumeAttributesClassName: silver
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
