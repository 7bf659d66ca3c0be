# The base, and workers on NVIDIA GPUs beside it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, cuda]
