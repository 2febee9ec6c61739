apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tidy
spec:
  serviceName: tidy
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Delete
  selector:
    matchLabels: {app: tidy}
  template:
    metadata:
      labels: {app: tidy}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: app
          image: busybox
          command: [sleep, "3600"]
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        storageClassName: no-volumes
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
