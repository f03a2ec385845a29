report:
  directory: sluice-reports   # logs; absent: none. A relative path starts at this file.
  interval: 5 s               # the default; 100 ms to 1 h
  max-size: 100 MB            # the default; at least 10 KB
  http: 9404                  # on loopback, or "0.0.0.0:9404"; absent: no socket
capacity: {dispatch: 930 KB/s}
policies:
  - name: alerts
    when: {destination: alerts}
    importance: high
  - name: try fresh positions
    when: {topic: gps.*}
    max-delay: 2 s
    mode: observe
