// Puts the page together, and keeps a live one fresh.

const STAGES = ['waiting', 'end-to-end', 'sending', 'shaping', 'handling', 'would-wait', 'would-send'];
const byId = id => document.getElementById(id);
let data = JSON.parse(byId('data').textContent);

function about(run, i) {
  const where = [run.name, ...run.providers.map(provider => provider.name), run.jvms.length > 1 && run.jvms.length + ' JVMs'];
  const notes = [...(run.problems ?? []).map(problem => problem.text), ...run.warnings];
  return [
    html('p', {}, `${i ? 'Dashed, before: ' : ''}${moment(run.start)} to ${moment(run.end)} UTC · ${where.filter(part => part).join(' · ')}`),
    ...(run.conditions ?? []).filter(condition => condition.holds).map(condition => html('p', {}, `Condition ${condition.name} holds.`)),
    ...notes.map(note => html('p', {class: 'problem'}, note)),
  ];
}

function offerStages() {
  const choice = byId('stage');
  const chosen = choice.value;
  const timed = STAGES.filter(stage => data.runs.some(run => run.policies.some(policy => policy.stages[stage])));
  if (timed.length !== choice.options.length) {
    choice.replaceChildren(...timed.map(stage => html('option', stage === chosen ? {selected: ''} : {}, stage)));
  }
  byId('choice').hidden = timed.length === 0;
}

function showPlots() {
  const scrolled = window.scrollY;
  const plots = plotsOf(data.runs, byId('stage').value);
  const figures = plots.map(() => html('figure', {}));
  byId('plots').replaceChildren(...(plots.length ? figures : [html('p', {}, 'No message has passed yet.')]));
  plots.forEach((plot, i) => drawPlot(figures[i], plot));
  window.scrollTo(0, scrolled);
}

function show() {
  byId('about').replaceChildren(...data.runs.flatMap(about));
  offerStages();
  byId('tables').replaceChildren(...tablesOf(data.runs));
  showPlots();
}

async function refresh() {
  const fresh = await fetch('data.json').then(answer => answer.json()).catch(() => null);
  byId('stale').hidden = fresh !== null;
  data = fresh ?? data;
  refreshLater();
  show();
}

const refreshLater = () => data.refresh && setTimeout(refresh, Math.min(5000, Math.max(1000, data.refresh)));

byId('stage').addEventListener('change', showPlots);
show();
refreshLater();
whenWidthChanges(showPlots);
