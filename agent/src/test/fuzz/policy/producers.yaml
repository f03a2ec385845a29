capacity:
  ingress: 20 MB/s          # shared by importance, then equally among clients
policies:
  - when: {destination: alerts}
    importance: critical
  - name: no device may loop
    when: {operation: publish, topic: devices.>}
    limit: {rate: 20/s, per: user}
