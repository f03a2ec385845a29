policies:
  - when: {queue: jobs, selector: "kind = 'interactive'"}
    importance: high
  - when: {queue: reports}
    fair: {by: tenant}
  - when: {queue: renders}
    window: {messages: 1, patience: 30 min}
