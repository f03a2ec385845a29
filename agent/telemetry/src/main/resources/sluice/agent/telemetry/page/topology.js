// A fleet's brokers on a circle, with a line for each bridge. A larger fleet has only its table.

const MOST_DRAWN = 12;
const MAP = {width: 320, height: 240, longestLabel: 14};

function topology(fleet) {
  // Of several agents' views, each broker's own counts.
  const views = [...fleet.brokers].sort((a, b) => (a.name === a.node) - (b.name === b.node));
  const brokers = [...new Map(views.map(row => [row.name, row])).values()].sort((a, b) => a.name.localeCompare(b.name));
  if (brokers.length < 2 || brokers.length > MOST_DRAWN) {
    return '';
  }
  const places = new Map(brokers.map((row, i) => {
    const angle = 2 * Math.PI * i / brokers.length;
    return [row.name, {x: MAP.width / 2 + 85 * Math.sin(angle), y: MAP.height / 2 - 90 * Math.cos(angle)}];
  }));
  // The two directions share one line, so an alarm of either colours both.
  const troubled = (...ends) => fleet.connections.some(row => row.type === 'bridge' && ends.includes(row.node) && ends.includes(row.peer) && row.alarm);
  const lines = brokers.flatMap(row => row.bridges.split(', ').map(words => {
    const to = words.replace(/ \S+ ms$/, '');
    const [start, end] = [places.get(row.name), places.get(to)];
    return end ? svg('line', {x1: start.x, y1: start.y, x2: end.x, y2: end.y, class: troubled(row.name, to) ? 'alarm' : ''}, svg('title', {}, `${row.name} to ${words}`)) : '';
  }));
  const dots = brokers.flatMap(row => {
    const {x, y} = places.get(row.name);
    const label = row.name.length > MAP.longestLabel ? row.name.slice(0, MAP.longestLabel - 1) + '…' : row.name;
    return [
      svg('circle', {cx: x, cy: y, r: 6, class: row.heard ? '' : 'silent'}, svg('title', {}, row.name)),
      svg('text', {x, y: y + (y < MAP.height / 2 ? -12 : 21), 'text-anchor': 'middle'}, label),
    ];
  });
  return html('section', {'data-key': 'topology'}, html('h2', {}, 'Topology'), svg('svg', {class: 'topology', width: MAP.width, height: MAP.height}, ...lines, ...dots),
    html('p', {class: 'note'}, 'A thick line is a bridge with an alarm, and a hollow dot a broker that is not heard from.'));
}
