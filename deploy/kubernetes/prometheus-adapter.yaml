# Values for the prometheus-adapter Helm chart, which hands our load metric to the autoscalers.
rules:
  external:
    - seriesQuery: tilewire_cluster_load
      resources: {namespaced: false}
      metricsQuery: max by (target) (avg_over_time(<<.Series>>{<<.LabelMatchers>>}[1m]))
