apiVersion: v1
kind: Service
metadata: {name: coordinator}
spec:
  selector: {app.kubernetes.io/component: coordinator}
  # There is only one, and after a restart its workers should not have to wait for a probe.
  publishNotReadyAddresses: true
  ports:
    - {name: grpc, port: 7470, targetPort: grpc}
    - {name: metrics, port: 9470, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: coordinator}
spec:
  serviceName: coordinator
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: coordinator}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
  template:
    metadata:
      labels: {app.kubernetes.io/component: coordinator}
    spec:
      serviceAccountName: coordinator
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 7470
        runAsGroup: 7470
        fsGroup: 7470
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: make-credentials
          image: tilewire
          args: [credentials, /var/lib/tilewire/credentials, --host=coordinator, --host=coordinator.$(NAMESPACE),
                 --host=coordinator.$(NAMESPACE).svc]
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          resources: &small
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: state, mountPath: /var/lib/tilewire}
        - name: publish-credentials
          image: registry.k8s.io/kubectl:v1.34.3
          args: [apply, --server-side, --force-conflicts, --kustomize=/publish]
          resources: *small
          securityContext: *confined
          volumeMounts:
            - {name: published-credentials, mountPath: /publish/kustomization.yaml, subPath: kustomization.yaml}
            - {name: state, mountPath: /publish/worker, subPath: credentials/worker, readOnly: true}
            - {name: state, mountPath: /publish/client, subPath: credentials/client, readOnly: true}
            - {name: api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
      containers:
        - name: coordinator
          image: tilewire
          args: [server, "--listen=0.0.0.0:7470", "--metrics-listen=0.0.0.0:9470",
                 --state-dir=/var/lib/tilewire/state, --log-format=json]
          env:
            - {name: TILEWIRE_CREDENTIALS, value: /var/lib/tilewire/credentials/server}
          ports:
            - {name: grpc, containerPort: 7470}
            - {name: metrics, containerPort: 9470}
          # The kubelet's own gRPC probe cannot do TLS.
          startupProbe:
            exec: &health {command: [tilewire, health, "--server=127.0.0.1:7470"]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 30
          readinessProbe: {exec: *health, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {exec: *health, periodSeconds: 10, timeoutSeconds: 5}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext: *confined
          volumeMounts:
            - {name: state, mountPath: /var/lib/tilewire}
      volumes:
        - {name: published-credentials, configMap: {name: published-credentials}}
        # Only the container that publishes can reach the API.
        - name: api-access
          projected:
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 600}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
