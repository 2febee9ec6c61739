apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: by-hand
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: Immediate
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata:
  name: silver
driverName: absent.example.com
parameters:
  iops: "1000"
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttributesClass
metadata:
  name: gold
driverName: absent.example.com
parameters:
  iops: "5000"
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: plain-disk
spec:
  storageClassName: by-hand
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 1Gi
  persistentVolumeReclaimPolicy: Retain
  csi:
    driver: absent.example.com
    volumeHandle: plain-disk
