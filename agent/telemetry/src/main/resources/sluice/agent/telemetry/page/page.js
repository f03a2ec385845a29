// Puts the page together, and keeps a live one fresh.

/** In milliseconds: when a request without an answer is warned of, and when it is given up. */
const WARN_AFTER = 2500;
const GIVE_UP_AFTER = 12000;

let data = JSON.parse(byId('data').textContent);
const state = {live: 'refresh' in data, stale: false, restarted: false};

function about(run, i) {
  const where = [run.name, ...run.providers.map(provider => provider.name), run.jvms.length > 1 && run.jvms.length + ' JVMs'];
  const span = state.live ? `Live, at ${moment(run.end)} UTC` : `${moment(run.start)} to ${moment(run.end)} UTC (${period(run.seconds)} measured)`;
  const edit = i === 0 && run.marks.findLast(mark => mark.type === 'reload');
  const line = (key, text) => html('p', {'data-key': key + ' ' + i}, text);
  return [
    line('span', (i ? 'Dotted, before: ' : '') + [span, ...where].filter(part => part).join(' · ')),
    edit && line('edit', `Latest change, at ${moment(edit.at)} UTC: ${edit.text}`),
    ...(run.conditions ?? []).filter(condition => condition.holds).map(condition => line('condition ' + condition.name, `Condition ${condition.name} holds.`)),
  ];
}

function notices() {
  const [run] = data.runs;
  const of = pick => data.runs.flatMap((each, i) => pick(each).map(text => (i ? 'Before: ' : '') + text));
  const line = kind => text => text && html('p', {class: kind, 'data-key': text}, text[0].toUpperCase() + text.slice(1));
  return [
    ...[
      state.stale && `The JVM does not answer. These are its last figures, from ${moment(run.end)} UTC.`,
      ...of(each => [...(each.problems ?? []).map(problem => problem.text), ...each.refusals]),
    ].map(line('problem')),
    ...[
      state.restarted && `Sluice started anew at ${moment(run.start)} UTC. The figures from before that are only in the logs.`,
      ...of(each => [...each.notices, ...each.warnings.map(warning => 'Warning: ' + warning)]),
    ].map(line('notice')),
  ];
}

function offerStages() {
  const timed = STAGES.filter(stage => data.runs.some(run => run.policies.some(policy => policy.stages[stage])));
  const option = (value, text) => html('option', {value, 'data-key': value}, text);
  patch(byId('stage'), [option('', 'each policy\'s leading stage'), ...timed.map(stage => option(stage, stage))]);
  byId('stages').hidden = timed.length < 2 && !byId('stage').value;
}

function show() {
  const {runs} = data;
  document.body.classList.toggle('stale', state.stale);
  document.title = state.live ? headlineOf(runs[0], state)[0] + ' · Sluice' : 'Sluice report';
  patch(byId('notices'), notices());
  patch(byId('about'), runs.flatMap(about));
  choose(rankedPolicies(runs), 'policies', 'the most important and the most troubled');
  patch(byId('summary'), summaryOf(runs, state));
  offerStages();
  patch(byId('tables'), tablesOf(runs, state.live));
  const {plots, note} = plotsOf(runs, byId('stage').value, state.live);
  patch(byId('plot-note'), [new Text(note)]);
  showPlots(byId('plots'), plots);
}

function showStale() {
  state.stale = true;
  show();
}

async function refresh() {
  // A JVM can accept the request and then never answer.
  const warning = setTimeout(showStale, WARN_AFTER);
  const fresh = await fetch('data.json', {signal: AbortSignal.timeout(GIVE_UP_AFTER)}).then(answer => answer.json()).catch(() => null);
  clearTimeout(warning);
  state.stale = !fresh?.runs;
  if (!state.stale) {
    state.restarted ||= fresh.runs[0].start !== data.runs[0].start;
    data = fresh;
  }
  refreshLater();
  show();
}

const refreshLater = () => state.live && setTimeout(refresh, Math.min(5000, Math.max(1000, data.refresh)));

byId('stage').addEventListener('change', show);
whenChosen(show);
refreshLater();
show();
whenWidthChanges(show);
