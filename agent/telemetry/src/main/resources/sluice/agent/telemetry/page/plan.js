// Says where trouble starts, and plots each measure of a prediction against the load.

const SENTENCES_SHOWN = 8;

/** Two dots are joined if their delays are within this ratio, or other figures within this share of the axis. */
const JOINED = {ratio: 1.5, share: 0.2};

const IN_WORDS = {
  per_second: rate,
  bytes_per_second: value => bytes(value) + '/s',
  share: value => number(Math.round(value * 1e5) / 1e3) + '%',
  milliseconds: duration,
  messages: value => number(Math.round(value * 1e3) / 1e3),
};

const plan = JSON.parse(byId('data').textContent);
const loadInWords = load => number(load) + plan.loadUnit;
const plotted = groupBy(plan.plotted, outcome => outcome.name);

/** Those whose trouble starts first come first. */
const ranked = [...new Set([...plan.onsets, ...plan.outcomes].map(each => each.name))];

function summary() {
  const [first] = plan.onsets;
  if (!first) {
    return [];
  }
  const headline = first.load === null ? `No trouble up to ${loadInWords(first.untroubledLoad)} the load`
    : first.untroubledLoad === null ? `Trouble even at ${loadInWords(first.load)} the load`
      : `Trouble starts ${first.exact ? 'at about' : `between ${loadInWords(first.untroubledLoad)} and`} ${loadInWords(first.load)} the load`;
  const toneOf = onset => onset.load === null ? '' : onset.load <= 1 ? 'alarm' : 'warning';
  const list = onsets => html('ul', {class: 'findings'}, ...onsets.map(onset => html('li', {class: toneOf(onset)}, onset.text)));
  const rest = plan.onsets.slice(SENTENCES_SHOWN);
  return [
    html('h2', {id: 'headline', class: toneOf(first)}, headline),
    list(plan.onsets.slice(0, SENTENCES_SHOWN)),
    rest.length && html('details', {}, html('summary', {}, `${plural(rest.length, 'more class', 'more classes')}, of which ${rest.filter(onset => onset.load !== null).length} get into trouble`), list(rest)),
  ];
}

const isDelay = measure => measure.unit === 'milliseconds';

function plotOf(measure) {
  const dots = name => plotted.get(name).map(outcome => [outcome.load, outcome[measure.key]]);
  const values = [...shown.keys()].flatMap(dots).map(([, value]) => value).filter(value => value !== null);
  const highest = values.reduce((a, b) => Math.max(a, b), 0);
  const y = isDelay(measure) ? durationAxis(values.length ? values : [1])
    : linearAxis(measure.unit === 'share' ? Math.max(0.01, highest) : highest, IN_WORDS[measure.unit]);
  // Between two loads the figure can jump anywhere, and a line would claim to know where.
  const near = (a, b) => isDelay(measure) ? Math.max(a, b) <= JOINED.ratio * Math.max(0.1, Math.min(a, b)) : Math.abs(y.share(a) - y.share(b)) <= JOINED.share;
  const lines = [...shown.keys()].map(name => ({
    label: name,
    colour: colourOf(name),
    dotted: true,
    points: dots(name).flatMap((dot, i, all) => i > 0 && !near(dot[1], all[i - 1][1]) ? [[dot[0], null], dot] : [dot]),
  }));
  return {title: measure.title + ', by load', x: logAxis(plan.plotted[0].load, plan.plotted.at(-1).load, loadInWords), y, lines};
}

function show() {
  choose(ranked, plan.subject === 'class' ? 'classes' : plan.subject + 's', 'those whose trouble starts first');
  showPlots(byId('plots'), plan.measures.filter(measure => measure.title).sort((a, b) => isDelay(b) - isDelay(a)).map(plotOf));
}

const inputs = Object.entries(plan.inputs);
const classes = inputs.filter(([label]) => label.startsWith('class '));
const setting = inputs.filter(input => !classes.includes(input) && input[0] !== 'command').map(input => input.join(': '));
patch(byId('about'), [html('p', {}, classes.length ? [...setting, plural(classes.length, 'class', 'classes')].join(' · ') : plan.inputs.command)]);
patch(byId('summary'), [...summary(), ...plan.notes.map(note => html('p', {class: 'note'}, note))]);
patch(byId('tables'), [
  table('Figures', [...plan.outcomes].sort((a, b) => ranked.indexOf(a.name) - ranked.indexOf(b.name)), [
    field('name', null, plan.subject),
    field('load', loadInWords),
    ...plan.measures.map(measure => field(measure.key, known(IN_WORDS[measure.unit]), measure.heading)),
  ], {most: Infinity, troubled: outcome => outcome.troubled}),
  table('Inputs', inputs, [['input', ([label]) => label], ['value', ([, value]) => value]]),
]);
whenChosen(show);
show();
whenWidthChanges(show);
