// Draws lines and stacked areas between two axes, at the width that the figure has.

const HEIGHT = 220;
const MARGIN = {top: 10, right: 26, bottom: 24, left: 70};

/** From 0 to a round number at or above the highest value. */
function linearAxis(highest, label) {
  const rough = (highest || 1) / 4;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find(factor => decade * factor >= rough);
  const steps = Math.ceil((highest || 1) / step);
  return {share: value => value / (steps * step), ticks: Array.from({length: steps + 1}, (_, i) => i * step), label};
}

/** Whole decades of milliseconds. What is under the lowest lies on it. */
function durationAxis(values) {
  const low = Math.floor(Math.log10(Math.max(0.1, values.reduce((a, b) => Math.min(a, b)))));
  const high = Math.max(low + 1, Math.ceil(Math.log10(values.reduce((a, b) => Math.max(a, b)))));
  return {
    share: value => (Math.max(low, Math.log10(value)) - low) / (high - low),
    ticks: Array.from({length: high - low + 1}, (_, i) => 10 ** (low + i)),
    label: duration,
  };
}

/** Each further nine takes the same room. */
function ninesAxis(most) {
  const last = Math.max(1, Math.ceil(most));
  return {
    share: nines => nines / last,
    ticks: Array.from({length: last + 1}, (_, i) => i),
    label: nines => Number((100 - 100 / 10 ** nines).toFixed(4)) + '%',
  };
}

/** Milliseconds since the origin. It shows the time of day if it is given one. */
function timeAxis(span, origin) {
  const seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200].find(each => each * 6000 >= span);
  const step = seconds ? seconds * 1000 : Math.ceil(span / 6 / 86400e3) * 86400e3;
  const ticks = [];
  for (let at = origin ? step - origin % step : 0; at <= span; at += step) {
    ticks.push(at);
  }
  const label = at => !origin ? number(at / 1000) + ' s' : seconds ? clock(origin + at) : moment(origin + at).slice(5, 10);
  return {share: at => at / span, ticks, label};
}

/** A line or area has a label, a colour and points; a point's value is null in a gap. */
function drawPlot(figure, {title, x, y, lines = [], areas = [], marks = [], ceiling}) {
  const width = figure.clientWidth;
  const across = value => (MARGIN.left + x.share(value) * (width - MARGIN.left - MARGIN.right)).toFixed(1);
  const up = value => (HEIGHT - MARGIN.bottom - y.share(value) * (HEIGHT - MARGIN.top - MARGIN.bottom)).toFixed(1);
  const level = (value, kind) => svg('line', {class: kind, x1: MARGIN.left, x2: width - MARGIN.right, y1: up(value), y2: up(value)});
  const upright = (value, kind) => svg('line', {class: kind, x1: across(value), x2: across(value), y1: MARGIN.top, y2: HEIGHT - MARGIN.bottom});
  // The empty stroke makes a dot of a point that stands alone.
  const path = points => points.map(([at, value], i) =>
    value === null ? '' : i > 0 && points[i - 1][1] !== null ? `L${across(at)} ${up(value)}` : `M${across(at)} ${up(value)}h0`).join('');
  const named = label => svg('title', {}, label);
  const labelEvery = Math.ceil(x.ticks.length * 66 / Math.max(66, width - MARGIN.left));

  const picture = svg('svg', {width, height: HEIGHT, role: 'img', 'aria-label': title});
  y.ticks.forEach(tick => picture.append(level(tick, 'grid'),
    svg('text', {x: MARGIN.left - 6, y: up(tick), dy: 4, 'text-anchor': 'end'}, y.label(tick))));
  x.ticks.forEach((tick, i) => picture.append(upright(tick, 'grid'),
    svg('text', {x: across(tick), y: HEIGHT - 6, 'text-anchor': 'middle'}, i % labelEvery ? '' : x.label(tick))));
  areas.forEach(area => picture.append(svg('path', {class: 'area', style: 'fill:' + area.colour, d: path(area.points) + 'Z'}, named(area.label))));
  lines.forEach(line => picture.append(
    svg('path', {class: line.earlier ? 'line earlier' : 'line', style: 'stroke:' + line.colour, d: path(line.points)}, named(line.label))));
  if (ceiling) {
    picture.append(level(ceiling, 'ceiling'));
  }
  marks.forEach(mark => picture.append(svg('g', {class: 'mark'},
    named(mark.label), upright(mark.at, ''), svg('circle', {cx: across(mark.at), cy: MARGIN.top - 4, r: 4}))));

  const key = each => html('li', {}, html('i', {class: each.earlier ? 'earlier' : '', style: 'color:' + each.colour}), each.label);
  figure.append(html('h2', {}, title), picture, html('ul', {class: 'legend'}, ...[...areas, ...lines].map(key)));
  keepLabelsInside(picture, width);
}

/** A tick can fall at the very end of its axis, and how wide its label is depends on the font. */
function keepLabelsInside(picture, width) {
  const labels = [...picture.querySelectorAll('text')].map(label => [label, label.getBBox()]);
  labels.forEach(([label, box]) => label.setAttribute('dx', Math.max(0, 1 - box.x) + Math.min(0, width - 1 - box.x - box.width)));
}

/** A scroll bar that appears changes the width too. */
function whenWidthChanges(redraw) {
  let drawnWidth = 0;
  new ResizeObserver(() => {
    if (drawnWidth !== document.body.clientWidth) {
      drawnWidth = document.body.clientWidth;
      requestAnimationFrame(redraw);
    }
  }).observe(document.body);
}
