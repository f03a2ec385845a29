# An agent that never started serves no metrics, so none of the rules in ../monitoring/alerts.yaml can fire for it.
groups:
  - name: sluice-pods
    rules:
      - alert: SluiceMissing
        expr: up{job="sluice"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} serves no metrics of Sluice, so its traffic may pass unmanaged."
