apiVersion: v1
kind: PersistentVolume
metadata:
  name: handmade-volume
  annotations:
    pv.kubernetes.io/provisioned-by: example.com/by-hand
spec:
  storageClassName: by-hand
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Delete
  claimRef: {namespace: default, name: handmade}
  csi: {driver: by-hand.example.com, volumeHandle: handmade}
