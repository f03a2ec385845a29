policies:
  - {name: tiles wait, when: {destination: maps.tiles}, importance: low}
