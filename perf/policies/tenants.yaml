policies:
  - when: {queue: jobs}
    fair: {by: kind}
