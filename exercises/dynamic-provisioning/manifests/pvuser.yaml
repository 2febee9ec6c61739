apiVersion: v1
kind: Pod
metadata:
  name: pvuser
spec:
  restartPolicy: Never
  containers:
    - name: pvuser
      image: busybox
      command: [sleep, "3600"]
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - name: data
      persistentVolumeClaim:
        claimName: local-claim
