# A search-and-rescue exercise: everyone in the field shares one 1 MB/s link.
links:
  field: {when: {group: [analysts, crews]}, dispatch: 930 KB/s}

report: {directory: logs, interval: 500 ms}

groups:
  analysts: analyst-*
  crews: crew-*

conditions:
  congested: {metric: utilization, link: field, above: 90%, hold: 10 s}

shapers:
  thumbnail: {resize: 240x180, quality: 0.6}

policies:
  - name: rescue images for crews
    when: {operation: subscribe, group: crews, topic: images.rescue}
    importance: high
  - name: tracks and shelters for crews
    when: {operation: subscribe, group: crews, topic: [gps.track, shelter.info]}
    importance: medium
  - name: aerial images for analysts
    when: {operation: subscribe, group: analysts, topic: images.aerial}
    importance: medium
  - name: small and fresh aerial images while the link is full
    when: {group: analysts, topic: images.aerial, condition: congested}
    shape: thumbnail
    replace: per-publisher
  - name: the rest for analysts
    when: {operation: subscribe, group: analysts}
    importance: low
