apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namePrefix: cpu-
labels:
  - pairs: {target: cpu}
    includeSelectors: true
resources: [../../workers]
