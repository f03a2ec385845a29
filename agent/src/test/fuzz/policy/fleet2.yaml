capacity: {send: 1 MB/s}
fleet:
  control: tcp://192.0.2.1:61616
  budgets:
    - capacity: send            # or ingress or dispatch; or `link: NAME`
      keeper: billing           # the default is the first broker, or else the first member
      members: {billing: high, reports: low, export: low}   # or a list, for equal shares
