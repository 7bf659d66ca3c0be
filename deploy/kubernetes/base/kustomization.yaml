# docs/deployment.md describes it. An overlay names the registry that holds your image.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tilewire
labels:
  - pairs: {app.kubernetes.io/name: tilewire}
    includeSelectors: true
resources: [namespace.yaml, credentials.yaml, coordinator.yaml, cpu]
