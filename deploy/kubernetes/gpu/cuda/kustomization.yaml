apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tilewire
namePrefix: cuda-
labels:
  - pairs: {app.kubernetes.io/name: tilewire, target: cuda}
    includeSelectors: true
resources: [../../workers]
images: [{name: tilewire, newName: tilewire-cuda}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/1, value: --target=cuda}
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: {cpu: "2", memory: 4Gi}
          limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 1}
      - op: add
        path: /spec/template/spec/tolerations
        value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      # There may be no spare GPU for the new worker to start on.
      - {op: replace, path: /spec/strategy/rollingUpdate, value: {maxSurge: 0, maxUnavailable: 1}}
  - target: {kind: HorizontalPodAutoscaler}
    patch: |
      - {op: replace, path: /spec/minReplicas, value: 1}
      - {op: replace, path: /spec/maxReplicas, value: 4}
      - {op: replace, path: /spec/metrics/0/external/metric/selector/matchLabels/target, value: cuda}
