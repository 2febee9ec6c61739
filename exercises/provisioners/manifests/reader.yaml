apiVersion: v1
kind: Pod
metadata:
  name: reader
spec:
  restartPolicy: Never
  nodeName: ${{ worker }}
  containers:
    - name: reader
      image: busybox
      command: [sh, -c, "cat /data/note > /dev/termination-log"]
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - name: data
      persistentVolumeClaim:
        claimName: shared
