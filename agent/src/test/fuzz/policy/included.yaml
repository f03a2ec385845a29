types:
  big: &big {larger-than: 64 KiB, not: [{user: "/(?i)adm[a-z]{1,3}\\d*|root/"}, {temporary: true}]}
  jobs: {<<: *big, queue: [jobs, "j*s.#"], selector: "n BETWEEN 1 AND 5 AND kind LIKE 'r_s%'"}
links:
  near: {when: {remote: [127.0.0.0/8, "::1"], port: 61616, bridge: b*}, dispatch: 8 Mbps}
shapers:
  own: {jar: own.jar, use: a.B, options: {x: 1}}
include:
  - {path: team.yaml, scope: {type: [big, jobs]}, max-importance: medium}
policies:
  - {when: {link: near, node: base, session: s, client_id: a}, importance: jms-priority, precedence: -2}
  - {when: {operation: [publish, archive]}, modifiers: {archive: -1, match: 1}, importance: 8, mode: observe}
====
policies:
  - {when: {destination: '/(images\.[^.]+){1,2}.*/'}, importance: 9, window: auto, lease: 5 s}
  - {when: {type: jobs}, limit: {rate: 10/min, burst: 3, per: {property: kind}}}
