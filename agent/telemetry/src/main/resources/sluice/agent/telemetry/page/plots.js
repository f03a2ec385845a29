// Decides what is plotted. A second run is drawn dashed, from the same start.

const COLOURS = 8;
const MOST_LINKS = 12;

function plotsOf(runs, stage) {
  const run = runs[0];
  const bothSides = new Set(runs.flatMap(each => each.policies.map(policy => policy.side))).size > 1;
  const labelOf = subject => subject.name + (bothSides ? ', ' + subject.side : '');
  const span = Math.max(1000, ...runs.map(each => each.end - originOf(each)));
  const time = timeAxis(span, runs.length > 1 ? 0 : originOf(run));
  const marks = run.marks.filter(mark => mark.at >= originOf(run)).map(mark => ({at: mark.at - originOf(run), label: mark.text}));

  /** Takes what gives one run's subjects with their points. Only the largest few are drawn. */
  function linesOf(subjectsIn) {
    const all = runs.flatMap((each, i) => subjectsIn(each).map(subject => ({...subject, earlier: i > 0})));
    const shown = [...new Set([...all].sort((a, b) => highest([b]) - highest([a])).map(line => line.label))].slice(0, COLOURS);
    const colours = coloursOf(shown, [...new Set(runs.flatMap(each => each.policies.map(labelOf)))].sort());
    return all.filter(line => shown.includes(line.label))
      .map(line => ({...line, colour: colours.get(line.label), label: line.label + (line.earlier ? ' (before)' : '')}));
  }

  const overTime = (measures, gap) => linesOf(each => each.timeline.series
    .filter(series => measures.includes(series.measure))
    .map(series => ({label: labelOf(series) + (measures.length > 1 ? ': ' + series.measure : ''), points: pointsOf(each, series, gap)})));
  const latencies = (title, x, lines) => lines.length && {title, x, y: durationAxis(valuesOf(lines)), lines};
  const counted = (title, measures) => {
    const lines = overTime(measures, 0);
    return lines.length && {title, x: time, y: linearAxis(highest(lines), number), lines};
  };

  const foundRates = overTime(['found'], null);
  const curves = linesOf(each => each.policies.filter(policy => policy.stages[stage])
    .map(policy => ({label: labelOf(policy), points: policy.stages[stage].curve})));
  const nines = ninesAxis(Math.max(...curves.map(curve => curve.points[curve.points.length - 1][0])));
  return [
    latencies('Latency by percentile: ' + stage, nines, curves),
    latencies('p99 over time: ' + stage, time, overTime(['p99 ' + stage], null)),
    counted('Delivered a second', ['delivered']),
    ...linkPlots(run, time),
    foundRates.length && {title: 'Rates found', x: time, y: linearAxis(highest(foundRates), rate => bytes(rate) + '/s'), lines: foundRates},
    counted('Subscribers', ['subscribers', 'cap', 'forecast']),
    counted('Sent a second', ['sent']),
    counted('Messages waiting', ['waiting']),
    counted('Dropped or refused a second', ['dropped', 'refused']),
    counted('Shaped a second', ['shaped']),
    counted('If enforced, a second', ['would-delay', 'would-drop', 'would-shape', 'would-refuse']),
  ].filter(plot => plot).map(plot => plot.x === time ? {...plot, marks} : plot);
}

const originOf = run => Math.max(run.start, run.timeline.start);
const valuesOf = lines => lines.flatMap(line => line.points.map(point => point[1])).filter(value => value !== null);
const highest = lines => valuesOf(lines).reduce((a, b) => Math.max(a, b), 0);

/** While there are colours enough, a policy has the same one in every plot. */
function coloursOf(labels, policies) {
  const order = policies.length <= COLOURS && labels.every(label => policies.includes(label)) ? policies : [...labels].sort();
  return new Map(labels.map(label => [label, `var(--c${order.indexOf(label)})`]));
}

/** At the middle of the part of each slot that the run covers. */
function pointsOf(run, series, gap) {
  const {start, step} = run.timeline;
  return series.values.map((value, i) =>
    [(Math.max(originOf(run), start + i * step) + Math.min(run.end, start + (i + 1) * step)) / 2 - originOf(run), value ?? gap]);
}

/** One for each link, with the most important traffic at the bottom. */
function linkPlots(run, time) {
  const classes = run.timeline.series.filter(series => series.measure === 'link').sort((a, b) => b.importance - a.importance);
  const rateOf = name => run.rates.find(rate => rate.name === name)?.bytesPerSecond ?? 0;
  const names = [...new Set(classes.map(series => series.name))].sort((a, b) => rateOf(b) - rateOf(a));
  return names.slice(0, MOST_LINKS).map(name => {
    let floor = null;
    const areas = classes.filter(series => series.name === name).map((series, i) => {
      const own = pointsOf(run, series, 0);
      const below = floor ?? own.map(([at]) => [at, 0]);
      floor = own.map(([at, value], slot) => [at, value + below[slot][1]]);
      return {label: 'importance ' + series.importance, colour: `var(--c${i % COLOURS})`, points: [...floor, ...[...below].reverse()]};
    });
    const ceiling = run.rates.some(rate => rate.name === name && rate.found) ? 0 : rateOf(name);
    const y = linearAxis(Math.max(ceiling, highest(areas)), rate => bytes(rate) + '/s');
    return {title: 'Use of ' + name + (ceiling ? ', whose rate is ' + bytes(ceiling) + '/s' : ''), x: time, y, areas, ceiling};
  });
}
