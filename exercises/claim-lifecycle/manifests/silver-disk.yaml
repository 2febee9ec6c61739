apiVersion: v1
kind: PersistentVolume
metadata:
  name: silver-disk
spec:
  storageClassName: by-hand
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 1Gi
  persistentVolumeReclaimPolicy: Retain
  volumeAttributesClassName: silver
  csi:
    driver: absent.example.com
    volumeHandle: silver-disk
