# Scrapes the services of one cluster, on this machine. The rules and the dashboard tell clusters apart by `cluster`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: moorage-scheduler  # moorage scheduler --metrics-port 8471; list the standbys too
    static_configs:
      - targets: ["127.0.0.1:8471"]
        labels: {cluster: moorage}
  - job_name: moorage-executor  # moorage executor process --metrics-port 8472
    static_configs:
      - targets: ["127.0.0.1:8472"]
        labels: {cluster: moorage}
  - job_name: moorage-gateway  # Off loopback it needs a token: authorization: {credentials_file: PATH}
    static_configs:
      - targets: ["127.0.0.1:8470"]
        labels: {cluster: moorage}
