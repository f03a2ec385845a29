# Prometheus rules for Sluice. List this file under rule_files.
groups:
  - name: sluice-targets
    rules:
      # One rule for each policy whose wait you care about. Edit the name and the seconds.
      - record: policy:sluice_target_p99:seconds
        expr: vector(0.1)
        labels:
          policy: alerts

  - name: sluice
    rules:
      - record: policy:sluice_waiting_p99:seconds
        expr: >-
          histogram_quantile(0.99, sum by (job, instance, side, policy, le)
          (rate(sluice_stage_duration_seconds_bucket{stage="waiting"}[5m])))

      - alert: SluicePolicyRejected
        expr: sluice_policy_rejected == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot use its policy file, and keeps the last good policy."

      - alert: SluiceFailedOpen
        expr: sluice_working == 0 or increase(sluice_faults_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} lets traffic pass unmanaged. The status command says why."

      - alert: SluiceTargetMissed
        expr: policy:sluice_waiting_p99:seconds > on (policy) group_left policy:sluice_target_p99:seconds
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Messages of {{ $labels.policy }} wait longer than their target on {{ $labels.instance }}."
