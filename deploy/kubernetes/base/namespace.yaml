apiVersion: v1
kind: Namespace
metadata:
  name: tilewire
  labels: {pod-security.kubernetes.io/enforce: restricted}
