apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: eager
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: Immediate
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: eager-on-cp
spec:
  storageClassName: eager
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 1Gi
  persistentVolumeReclaimPolicy: Retain
  local:
    path: /mnt/disks/eager-on-cp
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values: ["${{ control_plane_hostname }}"]
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: eager-on-worker
spec:
  storageClassName: eager
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 2Gi
  persistentVolumeReclaimPolicy: Retain
  local:
    path: /mnt/disks/eager-on-worker
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values: ["${{ worker_hostname }}"]
