# The coordinator's pod makes the credentials on its volume, and publishes those of workers and clients.
apiVersion: v1
kind: ConfigMap
metadata: {name: published-credentials}
data:
  kustomization.yaml: |
    generatorOptions: {disableNameSuffixHash: true}
    secretGenerator:
      - {name: tilewire-worker, files: [worker/ca.crt, worker/tls.crt, worker/tls.key, worker/token]}
      - {name: tilewire-client, files: [client/ca.crt, client/token]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: coordinator}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: publish-credentials}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [tilewire-worker, tilewire-client]
    verbs: [create, get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: publish-credentials}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: publish-credentials}
subjects: [{kind: ServiceAccount, name: coordinator}]
