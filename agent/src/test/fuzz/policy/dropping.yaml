policies:
  - name: only fresh positions for crews
    when: {topic: gps.*, user: crew-*}
    max-delay: 5 s
    replace: {by: vehicle}
  - name: the audit feed cannot fill the disk
    when: {queue: audit.copy}
    max-backlog: 500 MB
    on-drop: discard
