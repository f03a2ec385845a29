fleet:
  control: {url: "tcp://192.0.2.1:61616", user: sluice, password-file: fleet.password}
  brokers:                      # by each agent's name option
    base: tcp://192.0.2.1:61616
    hill: [tcp://192.0.2.2:61616, http://192.0.2.2:8080]
    truck: {url: "tcp://192.0.2.3:61616", standby: true}
  limits:
    - {when: {remote: 198.51.100.0/24}, round-trip: 900 ms}
    - {round-trip: 200 ms, jitter: 50 ms}
  act: [move, drain, transport] # without this, plans are only recommended
  movable: {user: crew-*}
