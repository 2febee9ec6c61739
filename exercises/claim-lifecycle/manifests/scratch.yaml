apiVersion: v1
kind: Pod
metadata:
  name: scratch
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - name: app
      image: busybox
      command: [sleep, "3600"]
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - name: data
      ephemeral:
        volumeClaimTemplate:
          spec:
            storageClassName: no-volumes
            accessModes: [ReadWriteOnce]
            resources:
              requests:
                storage: 1Gi
