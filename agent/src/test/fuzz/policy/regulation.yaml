capacity: {dispatch: auto}
subscribers:
  max: 90
  exempt: high
  control: {target: 220/s, min: 10}
conditions:
  crowded: {metric: scale-out, hold: 1 min}
policies:
  - {when: {user: medic}, importance: high}
  - {name: orders, when: {queue: orders}, target: {p99: 250 ms}}
  - {when: {topic: video.>, condition: crowded}, importance: low}
