# Every key that release 0.1.0 knows. It is only ever checked and explained, never put in force.
version: 1
mode: enforce

capacity: {dispatch: 50 MB/s, ingress: 20 MB/s, send: 1 MB/s, handlers: 4}

links:
  satellite:
    when:
      remote: 127.0.0.0/8
      port: 61617
      user: crew-*
      group: crews
      client-id: tablet-*
      not: {bridge: to_hill}
    dispatch: 256 kbit/s

scheduling:
  strategy: weighted-fair
  weights: {low: 1}

groups:
  crews: [crew-*, medic]

types:
  rescue-image: {destination: images.>, selector: "kind = 'rescue'", larger-than: 64 KB}

shapers:
  thumbnail: {resize: 480x360, quality: 0.6, entry: photo}
  centre: {crop: 100x100}
  summary: {xslt: summary.xsl}
  position: {keep: [id, fix.lat, fix.lon]}
  anonymous: {drop: [owner]}
  quiet: {strip: {properties: [trace, host]}}
  packed: {compress: all}
  short: {jar: truncate.jar, use: truncate, options: {length: 200}}

conditions:
  busy: {metric: utilization, link: satellite, above: 90%, hold: 30 s}
  quiet-network: {metric: network, interface: lo, below: 20 Mbit/s}
  behind: {metric: jmx, bean: "java.lang:type=Threading", attribute: ThreadCount, above: 500}
  night: {during: "22:00-06:00", zone: Europe/Lisbon}

subscribers:
  - name: viewers
    when: {topic: video.>}
    max: 90
    per: broker
    exempt: high
    control: {target: 220/s, min: 10, law: pi, period: 5 s, season: 24 h, horizon: 1 min}

fleet:
  name: field
  control:
    url: tcp://127.0.0.1:61616
    user: sluice
    password-file: fleet.password
    factory: org.apache.activemq.ActiveMQConnectionFactory
  period: 1 s
  brokers:
    base: tcp://127.0.0.1:61616
    truck: {url: "tcp://127.0.0.1:61618", standby: true}
  limits:
    - {when: {bridge: to_hill}, round-trip: 900 ms, jitter: 50 ms}
  overload: 90%
  battery: {below: 20%, bean: "power:type=Battery", attribute: Charge}
  act: [move, drain]
  movable: {user: crew-*}
  cool-down: 1 min
  budgets:
    - {capacity: send, keeper: billing, members: {billing: high, reports: low}}
    - {link: satellite, members: [base, truck]}

report: {directory: logs, interval: 5 s, max-size: 100 MB, http: 9404}

include:
  - {path: included.yaml, scope: {destination: maps.>}, max-importance: medium}

policies:
  - name: rescue images first
    when: {type: rescue-image, group: crews, link: satellite}
    importance: high
    precedence: 1
    shape: {fit: [original, thumbnail, centre]}
  - name: positions trickle through
    when: {topic: gps.*, user: crew-*}
    importance: low
    guarantee: 2 KB/s
    max-delay: 5 s
    replace: {by: vehicle}
    shape: [position, anonymous, quiet]
  - name: no tenant hogs the workers
    when: {queue: jobs}
    fair: {by: tenant}
    window: {messages: 1, patience: 30 min}
    limit: {rate: 100/s, per: {property: tenant}, burst: 10}
    target: {p99: 250 ms}
  - name: the audit feed cannot fill the disk
    when: {queue: audit.copy}
    max-backlog: 500 MB
    on-drop: discard
    mode: observe
  - name: backups stay in their lane by day
    when: {destination: /backup\..*/, condition: [busy, behind], not: {condition: [night, quiet-network]}}
    limit: {bandwidth: 100 KB/s, per: user}
  - name: reports are summed up
    when: {queue: reports, node: base}
    limit: {concurrent: 2}
    lease: 1 min
    shape: [summary, short, packed]
  - name: results keep their importance
    when: {operation: publish, queue: results.>, client-id: worker-*, temporary: false}
    importance: inherit
    set-jms-priority: true
    async: 50
    limit: {rate: 100/s, max-wait: 2 s}
    modifiers: {archive: -1, match: 1}
  - name: the hill's bridge
    when: {bridge: to_hill, session: "*"}
    importance: jms-priority
