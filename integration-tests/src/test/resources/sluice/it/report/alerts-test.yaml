# For "promtool test rules". Instance "bad" has every trouble, and "good" none.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'sluice_policy_rejected{instance="bad"}', values: 1x15}
      - {series: 'sluice_policy_rejected{instance="good"}', values: 0x15}
      - {series: 'sluice_working{instance="bad"}', values: 1x15}
      - {series: 'sluice_working{instance="good"}', values: 1x15}
      - {series: 'sluice_faults_total{instance="bad"}', values: 0x10 1x4}
      - {series: 'sluice_faults_total{instance="good"}', values: 0x15}
      - {series: 'sluice_stage_duration_seconds_bucket{instance="bad",side="broker",policy="alerts",stage="waiting",le="0.05"}', values: 0+90x15}
      - {series: 'sluice_stage_duration_seconds_bucket{instance="bad",side="broker",policy="alerts",stage="waiting",le="1.0"}', values: 0+100x15}
      - {series: 'sluice_stage_duration_seconds_bucket{instance="bad",side="broker",policy="alerts",stage="waiting",le="+Inf"}', values: 0+100x15}
      - {series: 'sluice_stage_duration_seconds_bucket{instance="good",side="broker",policy="alerts",stage="waiting",le="0.05"}', values: 0+100x15}
      - {series: 'sluice_stage_duration_seconds_bucket{instance="good",side="broker",policy="alerts",stage="waiting",le="+Inf"}', values: 0+100x15}
      - {series: 'sluice_target_seconds{instance="bad",policy="alerts"}', values: 0.1x15}
      - {series: 'sluice_target_seconds{instance="good",policy="alerts"}', values: 0.1x15}
      - {series: 'sluice_scale_out{instance="bad",cap="all"}', values: 1x15}
      - {series: 'sluice_scale_out{instance="good",cap="all"}', values: 0x15}
    alert_rule_test:
      - alertname: SluiceScaleOut
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: bad, cap: all, severity: warning}
            exp_annotations: {summary: "bad expects more subscribers than its cap all admits."}
      - alertname: SluicePolicyRejected
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations: {summary: "bad cannot use its policy file, and keeps the last good policy."}
      - alertname: SluiceFailedOpen
        eval_time: 9m
        exp_alerts: []
      - alertname: SluiceFailedOpen
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: bad, severity: critical}
            exp_annotations: {summary: "bad lets traffic pass unmanaged. The status command says why."}
      - alertname: SluiceTargetMissed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: bad, side: broker, policy: alerts, severity: warning}
            exp_annotations: {summary: "Messages of alerts wait longer than their target on bad."}
