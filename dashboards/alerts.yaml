# Prometheus alert rules. The job names are those of deploy/prometheus.yaml.
groups:
  - name: tilewire
    rules:
      - alert: TilewireCoordinatorDown
        expr: up{job="tilewire-coordinator"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The coordinator does not answer. Open streams flow on, but none can open or move.

      - alert: TilewireNoWorkers
        expr: up{job="tilewire-coordinator"} == 1 unless on (instance) tilewire_workers{state="ready"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No worker is ready.

      - alert: TilewireStreamsAbandoned
        expr: increase(tilewire_streams_abandoned_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Streams ended because no worker could take them over.

      - alert: TilewireGuaranteeLost
        expr: tilewire_streams{guarantee="lost"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Streams that have lost their guarantee: {{ $value }}. Add workers."

      - alert: TilewireDeadlinesMissed
        expr: |
          sum by (simulated) (rate(tilewire_frames_total{service="guaranteed", status=~"late|dropped"}[5m]))
            / sum by (simulated) (rate(tilewire_frames_total{service="guaranteed"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of guaranteed frames are late or dropped."

      - alert: TilewireFramesFailing
        expr: sum(rate(tilewire_frames_total{status="failed"}[5m])) / sum(rate(tilewire_frames_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of frames fail. The workers' logs name the streams."

      - alert: TilewireStreamsRefused
        expr: increase(tilewire_admissions_total{result="refused"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Streams keep being refused, for want of capacity or by a client's limit.

      - alert: TilewireOverloaded
        expr: tilewire_cluster_load > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.target }} workers are {{ $value | humanizePercentage }} loaded."

      - alert: TilewireMemoryBudgetNearlyUsed
        expr: tilewire_worker_memory_reserved_bytes / tilewire_worker_memory_budget_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Worker {{ $labels.worker }} has reserved {{ $value | humanizePercentage }} of its memory budget."

      - alert: TilewireWorkerNotScraped
        expr: up{job="tilewire-workers"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The worker at {{ $labels.instance }} is listed, but Prometheus cannot reach it."
