apiVersion: v1
kind: Pod
metadata:
  name: writer
spec:
  restartPolicy: Never
  nodeName: ${{ worker }}
  containers:
    - name: writer
      image: busybox
      command: [sh, -c, "echo left by the writer > /data/note"]
      volumeMounts:
        - {name: data, mountPath: /data}
  volumes:
    - name: data
      persistentVolumeClaim:
        claimName: shared
