apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: patient
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: patient-on-cp
spec:
  storageClassName: patient
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 1Gi
  persistentVolumeReclaimPolicy: Retain
  local:
    path: /mnt/disks/patient-on-cp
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
  name: patient-on-worker
spec:
  storageClassName: patient
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 2Gi
  persistentVolumeReclaimPolicy: Retain
  local:
    path: /mnt/disks/patient-on-worker
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values: ["${{ worker_hostname }}"]
---
apiVersion: v1
kind: PersistentVolume
metadata:
  name: patient-spare
spec:
  storageClassName: patient
  accessModes: [ReadWriteOnce]
  capacity:
    storage: 3Gi
  persistentVolumeReclaimPolicy: Retain
  local:
    path: /mnt/disks/patient-spare
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - key: kubernetes.io/hostname
              operator: In
              values: ["${{ worker_hostname }}"]
