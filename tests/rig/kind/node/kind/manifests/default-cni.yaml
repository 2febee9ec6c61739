# kind applies this file, and fails if it is empty.
apiVersion: v1
kind: ServiceAccount
metadata: {name: kindnet, namespace: kube-system}
