capacity:
  send: 500 KB/s            # all sends of this JVM
  handlers: 4               # listener calls at once, or auto (see Regulation)
policies:
  - when: {queue: alerts}
    importance: critical
  - when: {queue: reports}
    importance: low
    limit: {concurrent: 2}
  - name: audit trail
    when: {operation: publish, topic: audit}
    limit: {rate: 100/s, max-wait: 2 s}
  - when: {operation: publish, queue: results.>}
    importance: inherit
    set-jms-priority: true
