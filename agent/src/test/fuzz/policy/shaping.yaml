conditions:
  on-battery: {metric: battery, below: 30%}
shapers:
  thumbnail: {resize: 480x360, quality: 0.6}
  position: {keep: [id, fix.lat, fix.lon]}
  quiet: {strip: {properties: [trace, host]}}
policies:
  - when: {operation: publish, topic: images.>, condition: on-battery}
    shape: thumbnail
  - when: {topic: gps.*, user: crew-*}
    shape: [position, quiet]
  - when: {topic: images.>}
    shape: {fit: [original, thumbnail]}
