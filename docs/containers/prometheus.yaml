# Scrapes each pod that has a port named sluice-metrics.
rule_files:
  - alerts.yaml
  - ../monitoring/alerts.yaml
scrape_configs:
  - job_name: sluice
    kubernetes_sd_configs:
      - role: pod
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        action: keep
        regex: sluice-metrics
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
