capacity:
  dispatch: 930 KB/s
policies:
  - name: alerts
    when: {destination: alerts}
    importance: critical
