fields:
  customer: {json: order.customer}
  region: {xml: order/ship-to/@region}
peers: {user: cluster}
conditions:
  weekend: {days: [sat, sun]}
policies:
  - when: {queue: jobs}
    fair: {by: customer, weights: {gold: 3}, cost: time}
    limit: {in-flight: "${FUZZ_IN_FLIGHT:-1}", per: {property: region}}
    retry: {delay: 1 s, multiplier: 2, max-delay: 5 min}
    breaker: {failures: 50%, over: 10 s, probe: 2 s}
  - {when: {queue: jobs, selector: "kind = '$${routine}'"}, guarantee: 10%}
  - {when: {queue: jobs, older-than: 10 min}, importance: high}
  - {when: {queue: reindex}, replace: {by: id, quiet: 5 s}}
  - {when: {queue: exports, not: {condition: weekend}}, pause: true}
