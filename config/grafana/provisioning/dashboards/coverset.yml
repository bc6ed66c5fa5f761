apiVersion: 1
providers:
  - name: Coverset
    type: file
    options:
      path: /var/lib/grafana/dashboards
