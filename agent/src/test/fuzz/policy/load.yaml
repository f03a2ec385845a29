classes:
  - {name: a, topic: gps.a, rate: 10/s, size: 1 KB, headers: 10 B, arrivals: steady, persistent: true}
  - {queue: jobs, rate: 1/min, size: 2 MB, properties: {n: 3, kind: x}, keys: {tenant: 5}, work: 5 ms,
     producers: 2, producer: p, consumers: 3, user: u, group: [g], client-id: c, remote: 192.0.2.7, port: 1}
