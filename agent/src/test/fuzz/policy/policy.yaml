version: 1                  # optional
mode: enforce               # observe: measure, and change nothing; off: pass everything

capacity:
  dispatch: 50 MB/s         # from this JVM to all its consumers, or auto; absent: unlimited
  ingress: 20 MB/s          # from all producers to this JVM
  send: 1 MB/s              # in an application: all its sends
  handlers: 4               # in an application: listener calls at once, or auto

links:                      # consumers that share a narrower pipe; the first match counts
  satellite:
    when: {remote: 192.0.2.0/24}
    dispatch: 256 kbit/s

scheduling:
  strategy: weighted-fair   # the default, or strict
  weights: {low: 1}         # by importance; the default is 2^importance

groups:
  crews: [crew-*, medic]    # user names or patterns; the broker's roles are groups too

types:                      # names for a `when`
  rescue-image: {destination: images.>, selector: "kind = 'rescue'"}

subscribers: {max: 90}      # a cap; this and auto are in Regulation

fleet:                      # link alarms, plans and shared rates; see Fleets
  brokers: {base: "tcp://192.0.2.1:61616"}

report: {http: 9404}        # metrics and logs; see Reports

policies:
  - name: rescue images first
    when: {type: rescue-image, group: crews}
    importance: high
  - name: positions always trickle through
    when: {topic: gps.*}
    importance: low
    guarantee: 2 KB/s
  - name: backups stay in their lane
    when: {destination: /backup\..*/, not: {user: admin}}
    limit: {bandwidth: 100 KB/s, per: user}
  - name: no tenant hogs the workers
    when: {queue: jobs}
    fair: {by: tenant}
