apiVersion: apps/v1
kind: Deployment
metadata: {name: workers}
spec:
  # The autoscaler owns `replicas`. A new worker joins before an old one hands its streams over.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  minReadySeconds: 5
  selector:
    matchLabels: &workers {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: *workers
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20 # A worker takes up to 10 s to hand its streams over.
      securityContext:
        runAsNonRoot: true
        runAsUser: 7470
        runAsGroup: 7470
        fsGroup: 7470
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: worker}
      containers:
        - name: worker
          image: tilewire
          args: [worker, --target=cpu, "--server=coordinator:7470", --name=$(POD_NAME), --advertise=$(POD_IP),
                 "--listen=0.0.0.0:7471", "--metrics-listen=0.0.0.0:9471", --log-format=json]
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: TILEWIRE_CREDENTIALS, value: /etc/tilewire/credentials/worker}
          ports:
            - {name: link, containerPort: 7471}
            - {name: metrics, containerPort: 9471}
          # These do not depend on the coordinator, without which streams flow on.
          startupProbe:
            exec: &health {command: [tilewire, health, "--worker=127.0.0.1:7471"]}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 30
          readinessProbe: {exec: *health, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {exec: *health, periodSeconds: 10, timeoutSeconds: 5}
          # Whole cores, with requests equal to limits: the static CPU manager then reserves them, which protects
          # guarantees. The worker takes its threads and its memory budget from these limits.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: credentials, mountPath: /etc/tilewire/credentials/worker, readOnly: true}
      volumes:
        - {name: credentials, secret: {secretName: tilewire-worker, defaultMode: 0440}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: workers}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
---
# Needs an adapter that serves the metric; see ../prometheus-adapter.yaml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: workers}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: workers}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric:
          name: tilewire_cluster_load
          selector:
            matchLabels: {target: cpu}
        target: {type: Value, value: 600m}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 300
      policies: [{type: Pods, value: 1, periodSeconds: 60}]
