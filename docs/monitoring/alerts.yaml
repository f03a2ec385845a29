# Prometheus rules for Sluice. List this file under rule_files.
groups:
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
        expr: policy:sluice_waiting_p99:seconds > on (job, instance, policy) group_left sluice_target_seconds
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Messages of {{ $labels.policy }} wait longer than their target on {{ $labels.instance }}."

      - alert: SluiceScaleOut
        expr: sluice_scale_out == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} expects more subscribers than its cap {{ $labels.cap }} admits."
