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

/** Each doubling takes the same room. */
function logAxis(lowest, highest, label) {
  const [low, high] = highest > lowest ? [lowest, highest] : [lowest / 2, highest * 2];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    ticks.push(...[1, 2, 5].map(digit => Number(digit + 'e' + power)).filter(tick => tick >= low && tick <= high));
  }
  return {share: value => Math.log(value / low) / Math.log(high / low), ticks: ticks.length > 1 ? ticks : [low, high], label};
}

/** Milliseconds since the origin. It shows the time of day if it is given one. */
function timeAxis(span, origin) {
  const seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200].find(each => each * 6000 >= span);
  const step = seconds ? seconds * 1000 : Math.ceil(span / 6 / 86400e3) * 86400e3;
  const ticks = [];
  for (let at = origin ? step - origin % step : 0; at <= span; at += step) {
    ticks.push(at);
  }
  const label = at => !origin ? period(at / 1000) : step < 21600e3 ? clock(origin + at) : moment(origin + at).slice(5, 16);
  return {share: at => at / span, ticks, label};
}

/** Fills a grid with plots, each as wide as a column. */
function showPlots(grid, plots) {
  const width = Math.floor(parseFloat(getComputedStyle(grid).gridTemplateColumns));
  patch(grid, plots.map(plot => figureOf(plot, width)));
  keepLabelsInside(grid, width);
}

/**
 * A line or area has a label, a colour and points; a point's value is null in a gap. A line's
 * `style` is a class of page.css. A band shades a stretch of the x axis, and a mark is one moment.
 */
function figureOf({key, title, x, y, lines = [], areas = [], bands = [], marks = []}, width) {
  const across = value => (MARGIN.left + x.share(value) * (width - MARGIN.left - MARGIN.right)).toFixed(1);
  const up = value => (HEIGHT - MARGIN.bottom - y.share(value) * (HEIGHT - MARGIN.top - MARGIN.bottom)).toFixed(1);
  const level = value => svg('line', {class: 'grid', x1: MARGIN.left, x2: width - MARGIN.right, y1: up(value), y2: up(value)});
  const upright = (value, kind) => svg('line', {class: kind, x1: across(value), x2: across(value), y1: MARGIN.top, y2: HEIGHT - MARGIN.bottom});
  // The empty stroke makes a dot of a point that stands alone.
  const path = points => points.map(([at, value], i) =>
    value === null ? '' : i > 0 && points[i - 1][1] !== null ? `L${across(at)} ${up(value)}` : `M${across(at)} ${up(value)}h0`).join('');
  const named = label => svg('title', {}, label);
  const stroke = (line, kind, d) => svg('path', {class: `${kind} ${line.style ?? ''}`.trim(), style: 'stroke:' + line.colour, d}, named(line.label));

  const picture = svg('svg', {width, height: HEIGHT, role: 'img', 'aria-label': title},
    ...bands.map(band => svg('rect', {class: 'band', x: across(band.from), width: (across(band.until) - across(band.from)).toFixed(1),
      y: MARGIN.top, height: HEIGHT - MARGIN.top - MARGIN.bottom}, named(band.label))),
    ...y.ticks.flatMap(tick => [level(tick), svg('text', {x: MARGIN.left - 6, y: up(tick), dy: 4, 'text-anchor': 'end'}, y.label(tick))]),
    ...x.ticks.map(tick => upright(tick, 'grid')),
    ...roomyTicks(x, across).map(tick => svg('text', {x: across(tick), y: HEIGHT - 6, 'text-anchor': 'middle'}, x.label(tick))),
    ...areas.map(area => svg('path', {class: 'area', style: 'fill:' + area.colour, d: path(area.points) + 'Z'}, named(area.label))),
    // The first line matters most, so it is drawn last, on top.
    ...[...lines].reverse().flatMap(line => [stroke(line, 'line', path(line.points)),
      line.dotted && stroke(line, 'dots', line.points.map(point => path([point])).join(''))]),
    ...marks.map(mark => svg('g', {class: 'mark ' + mark.style}, named(mark.label), upright(mark.at, ''),
      svg('path', {d: `M${across(mark.at)} ${MARGIN.top - 4}` + (mark.style === 'bad' ? 'm-4 -4l8 8m0 -8l-8 8' : 'h0')}))));

  const entry = (style, colour, label) => html('li', {}, html('i', {class: style, style: 'color:' + colour}), label);
  return html('figure', {'data-key': key ?? title}, html('h2', {}, title), picture, html('ul', {class: 'legend'},
    ...areas.map(area => entry('filled', area.colour, area.label)),
    ...lines.map(line => entry(line.style ?? '', line.colour, line.label)),
    ...[...new Set(bands.map(band => band.kind))].map(kind => entry('filled', 'var(--rule)', kind))));
}

/** The ticks whose labels do not run into each other. */
function roomyTicks(axis, across) {
  const halfWidth = tick => 4 * axis.label(tick).length + 4;
  let taken = -Infinity;
  return axis.ticks.filter(tick => {
    const fits = across(tick) - halfWidth(tick) >= taken;
    taken = fits ? Number(across(tick)) + halfWidth(tick) : taken;
    return fits;
  });
}

/** A tick can fall at the very end of its axis, and how wide its label is depends on the font. */
function keepLabelsInside(grid, width) {
  const labels = [...grid.querySelectorAll('text:not([dx])')].map(label => [label, label.getBBox()]);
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
