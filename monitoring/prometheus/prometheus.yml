# Scrapes the bridge on this host. For a fleet, list one target for each host.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - recording-rules.yml
  - alerting-rules.yml

scrape_configs:
  - job_name: pmud
    static_configs:
      - targets: ["127.0.0.1:19768"]
