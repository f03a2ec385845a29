# Cases for promtool: the alerts of the example for containers.
rule_files:
  - ../../../../../../../docs/containers/alerts.yaml
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="sluice", instance="broker-0"}', values: 1 0x10}
      - {series: 'up{job="sluice", instance="broker-1"}', values: 1x11}
    alert_rule_test:
      - {eval_time: 3m, alertname: SluiceMissing, exp_alerts: []}
      - eval_time: 7m
        alertname: SluiceMissing
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice, instance: broker-0}
            exp_annotations:
              summary: broker-0 serves no metrics of Sluice, so its traffic may pass unmanaged.
