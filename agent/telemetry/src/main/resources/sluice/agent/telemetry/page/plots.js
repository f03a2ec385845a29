// Decides what is plotted. A second run is drawn dotted, from the same start.

const STAGES = ['total', 'waiting', 'at-consumer', 'end-to-end', 'sending', 'shaping', 'handling', 'would-wait', 'would-send'];
const MOST_LINKS = 12;
const MOST_CAPS = 4;

/** The share of the time axis that all gaps between logs take together. */
const GAPS_SHARE = 0.08;

const isBad = mark => mark.type === 'rejected' || mark.type === 'fault';
const valuesOf = lines => lines.flatMap(line => line.points.map(point => point[1])).filter(value => value !== null);
const highest = lines => valuesOf(lines).reduce((a, b) => Math.max(a, b), 0);

/** Importances have shades of one hue, so that none is taken for a policy. */
const shadeOf = level => `hsl(250 ${12 + 3 * level}% ${80 - 5 * level}%)`;

/** A run's slots of time, each with its place on the time axis. A gap between logs takes little room. */
function slotsOf(run) {
  const off = run.timeline.series.find(series => series.measure === 'off')?.values ?? [];
  const slots = run.timeline.slots.map(([from, until, covered], i, all) =>
    ({from, until, off: off[i], measured: covered > 0 && !off[i], afterGap: i > 0 && from > all[i - 1][1]}));
  const gap = GAPS_SHARE * slots.reduce((sum, slot) => sum + slot.until - slot.from, 0) / slots.filter(slot => slot.afterGap).length;
  let at = 0;
  for (const slot of slots) {
    slot.left = at + (slot.afterGap ? gap : 0);
    slot.right = at = slot.left + slot.until - slot.from;
  }
  return slots;
}

/** The time axis, with the events and the stretches without figures that go on each plot along it. */
function timeFrame(runs) {
  const {slots, marks} = runs[0];
  const span = Math.max(1000, ...runs.map(run => run.slots.at(-1)?.right ?? 0));
  const starts = slots.filter((slot, i) => i === 0 || slot.afterGap);
  const x = runs.length > 1 || starts.length < 2 ? timeAxis(span, runs.length > 1 ? 0 : slots[0]?.from)
    : {share: at => at / span, ticks: starts.map(slot => slot.left), label: at => moment(starts.find(slot => slot.left === at).from).slice(5, 16)};
  const placeOf = time => {
    const slot = slots.findLast(each => each.from <= time);
    return Math.min(slot.right, slot.left + time - slot.from);
  };
  const bands = slots.flatMap((slot, i) => [
    slot.afterGap && {from: slots[i - 1].right, until: slot.left, kind: 'no logs', label: 'no logs for ' + period((slot.from - slots[i - 1].until) / 1000)},
    slot.off && {from: slot.left, until: slot.right, kind: 'mode off', label: 'mode off'},
  ]).filter(band => band);
  return {
    x, bands,
    marks: marks.filter(mark => mark.at >= slots[0]?.from)
      .map(mark => ({at: placeOf(mark.at), label: `${clock(mark.at)} ${mark.text}`, style: isBad(mark) ? 'bad' : mark.type === 'reload' ? 'edit' : 'other'})),
  };
}

/** A point in the middle of each slot. `absent` stands for a value that a measured slot lacks. */
const pointsOf = (slots, values, absent) => slots.flatMap((slot, i) =>
  [...(slot.afterGap ? [[slot.left, null]] : []), [(slot.left + slot.right) / 2, values[i] ?? (slot.measured ? absent : null)]]);

/** A point at each end of each slot. */
const stepsOf = (slots, values, absent) => slots.flatMap((slot, i) => [
  ...(slot.afterGap ? [[slots[i - 1].right, absent], [slot.left, absent]] : []), [slot.left, values[i] ?? absent], [slot.right, values[i] ?? absent]]);

/** The stage that leads for a policy. Compared runs get one that both have, if there is any. */
function leadingStage(runs, {name, side}) {
  const timed = runs.flatMap(run => run.policies.filter(policy => policy.name === name && policy.side === side))
    .map(policy => policy.stages).filter(stages => Object.keys(stages).length);
  const candidates = runs[0].leadingStages;
  return candidates.find(stage => timed.every(stages => stages[stage])) ?? candidates.find(stage => timed.some(stages => stages[stage]));
}

/** The plots, and a note on what they leave out. Without a stage, each policy has its leading one. */
function plotsOf(given, stage, live) {
  const runs = given.map(run => ({...run, slots: slotsOf(run)}));
  const frame = timeFrame(runs);
  const order = [...shown.keys()];
  const subjects = runs.flatMap((run, i) => run.policies.filter(policy => shown.has(policy.name))
    .map(policy => ({...policy, run, earlier: i > 0, lead: stage || leadingStage(runs, policy)})))
    .sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  const bothSides = new Set(subjects.map(subject => subject.side)).size > 1;
  const leads = new Set(subjects.filter(subject => subject.stages[subject.lead]).map(subject => subject.lead));
  const leadTitle = leads.size === 1 ? [...leads][0] : 'the stage named';
  const leadLabel = subject => leads.size > 1 ? subject.lead : '';

  const seriesIn = new Map(runs.map(run => [run, new Map(run.timeline.series.map(series => [[series.measure, series.side, series.name].join(' '), series]))]));
  const valuesFor = (subject, measure, side = subject.side) => seriesIn.get(subject.run).get([measure, side, subject.name].join(' '))?.values;
  const lineOf = (subject, points, detail, variant = 0) => ({
    points,
    colour: colourOf(subject.name),
    style: subject.earlier ? 'earlier' : ['', 'second', 'third'][(variant + (bothSides && subject.side !== 'broker')) % 3],
    label: subject.name + (bothSides ? ', ' + subject.side : '') + (detail ? ': ' + detail : '') + (subject.earlier ? ' (before)' : ''),
  });
  const overTime = (subject, measure, absent, detail, variant) => {
    const values = valuesFor(subject, measure);
    return values ? [lineOf(subject, pointsOf(subject.run.slots, values, absent), detail, variant)] : [];
  };
  const targetLine = subject => {
    const values = !subject.earlier && subject.stages.waiting && valuesFor(subject, 'target', '');
    return values ? [{...lineOf(subject, stepsOf(subject.run.slots, values, null), 'target'), style: 'limit'}] : [];
  };
  const p99Lines = (subject, timed, detail) => [...overTime(subject, 'p99 ' + timed, null, detail), ...(timed === 'waiting' ? targetLine(subject) : [])];
  const latencies = (key, title, lines, along = frame) => valuesOf(lines).length && {...along, key, title, y: durationAxis(valuesOf(lines)), lines};
  const counted = (title, ...measures) => {
    const lines = subjects.flatMap(subject => measures.flatMap((measure, i) => overTime(subject, measure, 0, measures.length > 1 ? measure : '', i)));
    return lines.length && {...frame, title, y: linearAxis(highest(lines), number), lines};
  };
  const part = (timed, where) => latencies(where, 'p99 over time: ' + where, subjects.filter(subject => subject.lead === 'total').flatMap(subject => p99Lines(subject, timed)));

  const curves = subjects.filter(subject => subject.stages[subject.lead]).map(subject => lineOf(subject, subject.stages[subject.lead].curve, leadLabel(subject)));
  const links = linkPlots(runs[0], frame);
  const caps = capPlots(runs[0], frame);
  const plots = [
    latencies('p99', 'p99 over time: ' + leadTitle, subjects.flatMap(subject => p99Lines(subject, subject.lead, leadLabel(subject)))),
    latencies('oldest', 'Longest wait that has not ended', subjects.flatMap(subject => overTime(subject, 'oldest', null))),
    part('waiting', 'in the broker'),
    part('at-consumer', 'at the consumer'),
    counted('Messages waiting', 'waiting'),
    counted('Delivered a second', 'delivered'),
    counted('Dropped or refused a second', 'dropped', 'refused'),
    ...links.slice(0, MOST_LINKS),
    latencies('percentiles', `Latency by percentile${live ? ', since the start' : ''}: ${leadTitle}`, curves,
      {x: ninesAxis(Math.max(0, ...curves.map(curve => curve.points.at(-1)[0])))}),
    ...caps.slice(0, MOST_CAPS),
    counted('Sent a second', 'sent'),
    counted('Shaped a second', 'shaped'),
    counted('If enforced, a second', ...WOULD),
  ].filter(plot => plot);
  const note = [
    !plots.length && (live && runs[0].policies.length ? 'The plots begin when the first interval ends.' : 'There is nothing to plot.'),
    plots.length && frame.marks.length && 'On a time axis, a dot is an edit or another event, and a cross a refused edit or a fault.',
    links.length > MOST_LINKS && `They show the ${MOST_LINKS} fullest of ${links.length} links.`,
    caps.length > MOST_CAPS && `They show ${MOST_CAPS} of ${caps.length} subscriber caps.`,
    runs.some(run => run.timeline.incomplete) && 'There are too many policies and links to keep the history of each, so some lines are missing.',
  ].filter(sentence => sentence).join(' ');
  return {plots, note};
}

/** One for each link; of too many, the fullest first. The most important traffic is at the bottom, under the rate of that time. */
function linkPlots({timeline, slots}, frame) {
  const inWords = perSecond => bytes(perSecond) + '/s';
  const links = [...groupBy(timeline.series.filter(series => series.measure === 'link'), series => series.side + ' ' + series.name)];
  return links.map(([key, classes]) => {
    const {side, name} = classes[0];
    let floor = slots.map(() => 0);
    const areas = classes.sort((a, b) => b.importance - a.importance).map(series => {
      const below = floor;
      floor = below.map((value, i) => value + (series.values[i] ?? 0));
      return {label: importance(series.importance), colour: shadeOf(series.importance), points: [...stepsOf(slots, floor, 0), ...stepsOf(slots, below, 0).reverse()]};
    });
    const rates = timeline.series.find(series => series.measure === 'rate' && series.side === side && series.name === name)?.values ?? [];
    const seen = rates.filter((value, i) => value && floor[i] > 0);
    const isSteady = Math.min(...seen) >= 0.99 * Math.max(...seen);
    const lines = rates.length ? [{label: 'its rate', colour: 'var(--ink)', style: 'limit', points: stepsOf(slots, rates, null)}] : [];
    const onBothSides = links.some(([, [other]]) => other.name === name && other.side !== side);
    return {
      ...frame, key: 'link ' + key, areas, lines,
      title: `Use of ${name}${onBothSides ? ', ' + side : ''}` + (!seen.length ? '' : isSteady ? ', whose rate is ' + inWords(seen.at(-1)) : ', whose rate changes'),
      y: linearAxis(highest([...areas, ...lines]), inWords),
      fullness: Math.max(-1, ...rates.map((value, i) => value ? floor[i] / value : 0)),
    };
  }).sort((a, b) => links.length > MOST_LINKS ? b.fullness - a.fullness : (b.lines.length - a.lines.length || a.key.localeCompare(b.key)));
}

function capPlots({timeline, slots, caps}, frame) {
  const styles = {subscribers: '', cap: 'limit', forecast: 'earlier'};
  return caps.map(({name}) => {
    const lines = timeline.series.filter(series => series.name === name && Object.hasOwn(styles, series.measure))
      .map(series => ({label: series.measure, colour: 'var(--ink)', style: styles[series.measure], points: pointsOf(slots, series.values, null)}));
    return lines.length && {...frame, key: 'cap ' + name, title: 'Subscribers' + (caps.length > 1 ? ' of ' + name : ''), y: linearAxis(highest(lines), number), lines};
  }).filter(plot => plot);
}
