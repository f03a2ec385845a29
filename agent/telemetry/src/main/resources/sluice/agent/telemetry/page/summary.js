// The first screen: who waits and why, and how each policy fares.

const FINDINGS_SHOWN = 5;
const POLICIES_SHOWN = 12;

/** From this age, in milliseconds, a wait is shown as an alarm. */
const LONG_WAIT = 2000;

/** A policy's severity: from the first, it loses messages, misses its target or is stalled. */
const SERIOUS = 2;
const STALLED = 4;

const ageOf = hold => Math.max(hold.waited, hold.oldest ?? 0);
const periodOf = (run, live) => (live ? 'in the last ' + period(Math.round(run.summary.seconds) || run.summary.seconds) : 'over the whole period');

/** The headline's text, and its class in page.css. */
function headlineOf(run, {live, stale}) {
  const {holds, heldQueues, undelivered, policies} = run.summary;
  const places = new Set([...holds.map(hold => hold.destination), ...heldQueues.map(queue => queue.name)]);
  const serious = policies.some(policy => policy.severity >= SERIOUS) || [...holds, ...heldQueues].some(hold => ageOf(hold) >= LONG_WAIT);
  const tone = serious ? 'alarm' : 'warning';
  if (stale) {
    return ['Not known who waits: the JVM does not answer', 'alarm'];
  }
  if (places.size) {
    return [`Traffic ${live ? 'waits' : 'waited'} at ${places.size === 1 ? [...places][0] : places.size + ' destinations'}`, tone];
  }
  if (run.mode === 'off') {
    return ['Not known who waits: the mode is off', 'warning'];
  }
  if (run.problems?.some(problem => problem.fatal)) {
    return ['Not known who waits: Sluice is not working', 'alarm'];
  }
  const troubled = new Set(policies.filter(policy => policy.severity > 0).map(policy => policy.name));
  if (troubled.size) {
    const what = troubled.size === 1 ? `Policy ${policies[0].name}: ${policies[0].state}` : troubled.size + ' policies had trouble';
    return [live ? 'Nothing waits now. ' + what : what, tone];
  }
  const slowest = policies.reduce((most, policy) => policy.p99 > most.p99 ? policy : most, {p99: 0});
  if (slowest.p99 >= LONG_WAIT) {
    return [`${live ? 'Nothing waits now, but messages' : 'Messages'} of policy ${slowest.name} took ${duration(slowest.p99)} (p99)`, 'warning'];
  }
  if (undelivered.length) {
    return ['Messages arrive, and some are not taken', 'warning'];
  }
  return live ? ['Nothing waits', 'good'] : [policies.length ? 'Nothing was seen waiting when an interval ended' : 'No message was measured', ''];
}

/** One for the clients that wait at one destination for one reason. The worst comes first. */
function findingOf(holds) {
  const [first] = holds;
  const most = key => Math.max(...holds.map(hold => hold[key]));
  const clients = new Set(holds.map(hold => hold.name)).size;
  const unacknowledged = holds.reduce((sum, hold) => sum + hold.unacknowledged, 0);
  // Consumers of one queue each report all its messages, so those cannot be added up.
  const facts = [
    most('messages') > 0 && (holds.length > 1 ? 'up to ' : '') + plural(most('messages'), 'message') + ' waiting'
      + (first.side === 'broker' && first.role === 'consumer' ? ' in the broker' : '')
      + (most('waited') ? ', the next for ' + duration(most('waited')) : ''),
    unacknowledged > 0 && `${number(unacknowledged)} unacknowledged at the consumer, the oldest ${duration(most('oldest'))} old`,
  ].filter(fact => fact).join('; ');
  const who = `${first.role} ${first.name}` + (clients > 1 ? ` and ${clients - 1} more` : '');
  return finding(most('age'), first.destination, `${who}: ${facts || 'held back'}` + (first.at ? `, at ${moment(first.at)} UTC` : ''), first.reason);
}

const finding = (age, place, facts, why) => ({age, place, facts, why});

/** Long waits come first, and of those the most important, which a flood of others must not push out of view. */
function findingsOf(run) {
  const {heldQueues, undelivered, policies} = run.summary;
  const holds = run.summary.holds.map(hold => {
    const own = policies.filter(policy => policy.side === hold.side && `, ${hold.policies}, `.includes(`, ${policy.name}, `));
    // A stopped consumer's wait has no age of its own, but its policy's stall has.
    const age = ageOf(hold) || Math.max(0, ...own.filter(policy => policy.severity === STALLED).map(policy => policy.oldest));
    return {...hold, age, level: age >= LONG_WAIT ? Math.max(0, ...own.map(policy => policy.level)) : -1};
  }).sort((a, b) => b.level - a.level);
  const told = new Set(holds.map(hold => hold.destination));
  const waits = [
    ...[...groupBy(holds, hold => JSON.stringify([hold.destination, hold.role, hold.reason])).values()].map(findingOf),
    ...heldQueues.filter(queue => !told.has(queue.name)).map(queue => finding(queue.waited, queue.name, 'held for ' + duration(queue.waited), queue.reason)),
  ];
  const all = [...waits.filter(each => each.age >= LONG_WAIT), ...waits.filter(each => each.age < LONG_WAIT),
    ...undelivered.filter(name => !waits.some(each => each.place === name))
      .map(name => finding(0, name, 'was sent messages and delivered none ' + periodOf(run, true), 'it may have no consumer'))];
  const item = each => html('li', {class: each.age >= LONG_WAIT ? 'alarm' : 'warning'},
    html('strong', {}, each.place), ' · ' + each.facts, html('span', {class: 'why'}, 'Why: ' + each.why));
  return all.length > 0 && html('ul', {class: 'findings', 'data-key': 'findings'}, ...all.slice(0, FINDINGS_SHOWN).map(item),
    all.length > FINDINGS_SHOWN && html('li', {}, `And ${all.length - FINDINGS_SHOWN} more. The tables are below the plots.`));
}

/** Each policy's row is followed by that of the earlier run, if there is one. */
function latencyTable(runs, live, key, most) {
  const all = runs.flatMap((run, i) => run.summary.policies
    .map(policy => ({...policy, earlier: i > 0, target: run.summary.targets.find(target => target.name === policy.name)})));
  const rows = [...groupBy(all, row => JSON.stringify([row.name, row.side])).values()].flat();
  const stages = new Set(rows.map(row => row.stage).filter(stage => stage));
  const split = stages.has('total');
  const time = (figure, heading) => field(figure, known(duration), heading);
  const lead = stages.size === 1 ? [...stages][0] + ' ' : '';
  const target = ({target}) => !target ? '' : `${duration(target.p99)}, ${target.verdict}`
    + (target.measured === null || (target.missed && target.measured < target.p99) ? '' : ` (p99 ${duration(target.measured)})`);
  return table('Latency ' + periodOf(runs[0], live), rows, [
    ['policy', row => withColour(row.name)],
    new Set(rows.map(row => row.side)).size > 1 && field('side'),
    runs.length > 1 && ['run', row => row.earlier ? 'before' : 'now'],
    field('state'),
    stages.size > 1 && field('stage'),
    time('p50', lead + 'p50'), time('p99', lead + 'p99'),
    split && time('p99InBroker', 'p99 in the broker'), split && time('p99AtConsumer', 'p99 at the consumer'),
    rows.some(row => row.target) && ['target', target],
    ['delivered', row => row.perSecond.delivered, rate],
    rows.some(row => row.importance) && field('importance'),
  ], {
    key, most: most * runs.length, troubled: row => row.severity >= SERIOUS,
    note: (split ? 'The total runs from arrival at the broker to the acknowledgement. ' : '') + 'A message is timed when its wait ends, so a stalled one is not in the percentiles.',
  });
}

function summaryOf(runs, state) {
  const [text, tone] = headlineOf(runs[0], state);
  return [html('h2', {id: 'headline', class: tone, 'data-key': 'headline'}, text), findingsOf(runs[0]), latencyTable(runs, state.live, 'latency', POLICIES_SHOWN)];
}

/** The names of the policies, in the order in which they get a place in the plots. */
function rankedPolicies(runs) {
  const all = runs.flatMap(run => run.summary.policies);
  const kept = runs[0].summary.policies.filter(policy => !policy.removed);
  const troubled = kept.filter(policy => policy.severity > 0);
  const byImportance = [...kept].sort((a, b) => b.level - a.level || (b.p99 ?? -1) - (a.p99 ?? -1));
  const aboveMedium = byImportance.filter(policy => policy.level > 4);
  return [...new Set([...troubled.slice(0, 2), ...aboveMedium, ...troubled, ...byImportance, ...all].map(policy => policy.name))];
}
