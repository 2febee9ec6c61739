apiVersion: v1
kind: PersistentVolume
metadata:
  name: retained-disk
spec:
  storageClassName: retained
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 1Gi
  persistentVolumeReclaimPolicy: Retain
  csi:
    driver: absent.example.com
    volumeHandle: retained-disk
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: deleted-disk
spec:
  storageClassName: deleted
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 1Gi
  persistentVolumeReclaimPolicy: Delete
  csi:
    driver: absent.example.com
    volumeHandle: deleted-disk
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: retained
spec:
  storageClassName: retained
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: deleted
spec:
  storageClassName: deleted
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
