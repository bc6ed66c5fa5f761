# For the `monitoring` profile of docker-compose.yml. Elsewhere, list every instance as a target.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: coverset
    authorization:
      credentials_file: /run/secrets/coverset_token
    static_configs:
      - targets: ["coverset:8080"]
