// Plots each measure of a prediction against the load.

const MOST_LINES = 8;
const IN_WORDS = {
  per_second: value => number(value) + '/s',
  bytes_per_second: value => bytes(value) + '/s',
  share: value => number(Math.round(value * 1e5) / 1e3) + '%',
  milliseconds: duration,
  messages: value => number(Math.round(value * 1e3) / 1e3),
};

const plan = JSON.parse(document.getElementById('data').textContent);
const names = [...new Set(plan.outcomes.map(outcome => outcome.name))];
const loadInWords = load => number(load) + plan.loadUnit;

function plotOf(measure) {
  const lines = names.slice(0, MOST_LINES).map((name, i) => ({
    label: name,
    colour: `var(--c${i})`,
    points: plan.outcomes.filter(outcome => outcome.name === name).map(outcome => [outcome.load, outcome[measure.key]]),
  }));
  const values = lines.flatMap(line => line.points.map(([, value]) => value)).filter(value => value !== null);
  const highest = Math.max(0, ...values);
  return {
    title: measure.title + ', by load',
    x: linearAxis(plan.outcomes.at(-1).load, loadInWords),
    y: measure.unit === 'milliseconds' ? durationAxis(values.length ? values : [1])
      : linearAxis(measure.unit === 'share' ? Math.max(0.01, highest) : highest, IN_WORDS[measure.unit]),
    lines,
  };
}

function showPlots() {
  const plots = plan.measures.filter(measure => measure.title).map(plotOf);
  const figures = plots.map(() => html('figure', {}));
  document.getElementById('plots').replaceChildren(...figures);
  plots.forEach((plot, i) => drawPlot(figures[i], plot));
}

const notes = [...plan.notes, ...(names.length > MOST_LINES ? [`The plots show the first ${MOST_LINES} of ${names.length}.`] : [])];
document.getElementById('about').append(...notes.map(note => html('p', {}, note)));
document.getElementById('tables').append(table('Figures', plan.outcomes, [
  field('load', loadInWords),
  field('name', null, plan.subject),
  ...plan.measures.map(measure => field(measure.key, known(IN_WORDS[measure.unit]), measure.heading)),
]));
showPlots();
whenWidthChanges(showPlots);
