apiVersion: 1
providers:
  - name: tilewire
    type: file
    options: {path: /etc/grafana/dashboards}
