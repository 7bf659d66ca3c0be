# Workers of one target. base/cpu and gpu/cuda each name a copy.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [workers.yaml]
