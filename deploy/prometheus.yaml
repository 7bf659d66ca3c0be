global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [/etc/prometheus/alerts.yaml]
scrape_configs:
  - job_name: tilewire-coordinator
    static_configs:
      - targets: ["coordinator:9470"]
  - job_name: tilewire-workers
    http_sd_configs:
      - {url: "http://coordinator:9470/targets", refresh_interval: 5s}
