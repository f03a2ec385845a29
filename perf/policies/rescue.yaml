# A search-and-rescue exercise: everyone in the field shares one 1 MB/s link.
links:
  field: {when: {group: [analysts, crews]}, dispatch: 930 KB/s}

groups:
  analysts: analyst-*
  crews: crew-*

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
  - name: the rest for analysts
    when: {operation: subscribe, group: analysts}
    importance: low
