# promtool test rules dashboards/alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - name: a busy cluster with short upsets is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="tilewire-coordinator", instance="c"}', values: 1x9 0 1x19}
      - {series: 'up{job="tilewire-workers", instance="w"}', values: 1x9 0 1x19}
      - {series: 'tilewire_workers{instance="c", target="cpu", state="ready"}', values: 2x30}
      - {series: 'tilewire_workers{instance="c", target="dsp", state="ready"}', values: 0x30}
      - {series: 'tilewire_streams{guarantee="lost"}', values: 0x9 1 0x19}
      - {series: tilewire_streams_abandoned_total, values: 3x30}
      - {series: 'tilewire_frames_total{service="guaranteed", status="ok"}', values: 0+1000x30}
      - {series: 'tilewire_frames_total{service="guaranteed", status="late"}', values: 0+5x30}
      - {series: 'tilewire_frames_total{service="best_effort", status="late"}', values: 0+500x30}
      - {series: 'tilewire_frames_total{service="best_effort", status="failed"}', values: 0+5x30}
      - {series: 'tilewire_admissions_total{result="refused"}', values: 0x9 4x20}
      - {series: 'tilewire_cluster_load{target="cpu"}', values: 0.8x9 1x4 0.8x15}
      - {series: 'tilewire_worker_memory_reserved_bytes{worker="a"}', values: 80x30}
      - {series: 'tilewire_worker_memory_budget_bytes{worker="a"}', values: 100x30}
    promql_expr_test:
      - {eval_time: 30m, expr: 'count_over_time(ALERTS{alertstate="firing"}[30m])', exp_samples: []}

  - name: daemons are missing
    interval: 1m
    input_series:
      - {series: 'up{job="tilewire-coordinator", instance="c"}', values: 0x4 1x9}
      - {series: 'up{job="tilewire-workers", instance="w"}', values: 0x14}
      - {series: 'tilewire_workers{instance="c", state="ready"}', values: _x10 0x4}
    alert_rule_test:
      - eval_time: 3m
        alertname: TilewireCoordinatorDown
        exp_alerts:
          - exp_labels: {severity: critical, job: tilewire-coordinator, instance: c}
            exp_annotations:
              summary: The coordinator does not answer. Open streams flow on, but none can open or move.
      - {eval_time: 3m, alertname: TilewireNoWorkers, exp_alerts: []}
      - eval_time: 8m
        alertname: TilewireNoWorkers
        exp_alerts: &no_workers
          - exp_labels: {severity: critical, job: tilewire-coordinator, instance: c}
            exp_annotations: {summary: No worker is ready.}
      - {eval_time: 13m, alertname: TilewireNoWorkers, exp_alerts: *no_workers}
      - eval_time: 3m
        alertname: TilewireWorkerNotScraped
        exp_alerts:
          - exp_labels: {severity: warning, job: tilewire-workers, instance: w}
            exp_annotations: {summary: "The worker at w is listed, but Prometheus cannot reach it."}

  - name: promises are broken
    interval: 1m
    input_series:
      - {series: 'tilewire_streams{guarantee="lost"}', values: 2x15}
      - {series: tilewire_streams_abandoned_total, values: 0x9 1x5}
      - {series: 'tilewire_frames_total{service="guaranteed", simulated="false", status="ok"}', values: 0+900x15}
      - {series: 'tilewire_frames_total{service="guaranteed", simulated="false", status="late"}', values: 0+40x15}
      - {series: 'tilewire_frames_total{service="guaranteed", simulated="false", status="dropped"}', values: 0+10x15}
      - {series: 'tilewire_frames_total{service="guaranteed", simulated="false", status="failed"}', values: 0+50x15}
    alert_rule_test:
      - eval_time: 12m
        alertname: TilewireGuaranteeLost
        exp_alerts:
          - exp_labels: {severity: critical, guarantee: lost}
            exp_annotations: {summary: "Streams that have lost their guarantee: 2. Add workers."}
      - eval_time: 12m
        alertname: TilewireStreamsAbandoned
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Streams ended because no worker could take them over.}
      - eval_time: 12m
        alertname: TilewireDeadlinesMissed
        exp_alerts:
          - exp_labels: {severity: critical, simulated: "false"}
            exp_annotations: {summary: 5% of guaranteed frames are late or dropped.}
      - eval_time: 12m
        alertname: TilewireFramesFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: 5% of frames fail. The workers' logs name the streams.}

  - name: the cluster is full
    interval: 1m
    input_series:
      - {series: 'tilewire_admissions_total{result="refused"}', values: 0+1x15}
      - {series: 'tilewire_cluster_load{target="cpu"}', values: 0.95x15}
      - {series: 'tilewire_worker_memory_reserved_bytes{worker="a"}', values: 95x15}
      - {series: 'tilewire_worker_memory_budget_bytes{worker="a"}', values: 100x15}
    alert_rule_test:
      - eval_time: 14m
        alertname: TilewireStreamsRefused
        exp_alerts:
          - exp_labels: {severity: warning, result: refused}
            exp_annotations: {summary: "Streams keep being refused, for want of capacity or by a client's limit."}
      - eval_time: 14m
        alertname: TilewireOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, target: cpu}
            exp_annotations: {summary: The cpu workers are 95% loaded.}
      - eval_time: 14m
        alertname: TilewireMemoryBudgetNearlyUsed
        exp_alerts:
          - exp_labels: {severity: warning, worker: a}
            exp_annotations: {summary: Worker a has reserved 95% of its memory budget.}
