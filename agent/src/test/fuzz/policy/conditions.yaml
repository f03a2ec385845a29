conditions:
  busy: {metric: cpu, above: 85%, hold: 30 s}
  night: {during: "22:00-06:00", zone: Europe/Lisbon}
  behind:
    metric: jmx
    bean: "org.apache.activemq:type=Broker,brokerName=*,destinationType=Queue,destinationName=orders"
    attribute: QueueSize
    above: 10000
    hold: 1 min
policies:
  - name: reports give way
    when: {queue: reports, condition: [busy, behind]}
    limit: {rate: 5/s}
  - name: backups stay in their lane by day
    when: {destination: backup.>, not: {condition: night}}
    limit: {bandwidth: 100 KB/s}
