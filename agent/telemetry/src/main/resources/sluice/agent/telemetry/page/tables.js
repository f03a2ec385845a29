// The figures behind the plots.

const MOST_ROWS = 500;

/** A column is a heading, what gives a row's value, and for a figure what words it. */
function table(title, rows, columns) {
  if (rows.length === 0) {
    return '';
  }
  const cell = (name, [, , inWords], text) => html(name, inWords ? {class: 'figure'} : {}, text);
  const line = row => html('tr', {}, ...columns.map(column => cell('td', column, (column[2] ?? String)(column[1](row)))));
  return html('section', {},
    html('h2', {}, title + (rows.length > MOST_ROWS ? ` (the first ${MOST_ROWS})` : '')),
    html('div', {class: 'scroll', tabindex: 0}, html('table', {},
      html('tr', {}, ...columns.map(column => cell('th', column, column[0]))), ...rows.slice(0, MOST_ROWS).map(line))));
}

const field = (key, inWords, heading = key) => [heading, row => row[key], inWords];

const known = inWords => value => value === null ? '-' : inWords(value);
const percent = share => Math.round(100 * share) + '%';

function tablesOf(runs) {
  const run = runs[0];
  const which = runs.length > 1 ? [['run', row => row.earlier ? 'before' : 'now']] : [];
  const policies = runs.flatMap((each, i) => each.policies.map(policy => ({...policy, ...policy.counts, waiting: policy.waiting, earlier: i > 0})))
    .sort((a, b) => a.name.localeCompare(b.name) || a.side.localeCompare(b.side));
  const stages = policies.flatMap(policy => Object.entries(policy.stages).map(([stage, timed]) => ({...policy, ...timed, stage})))
    .sort((a, b) => a.name.localeCompare(b.name) || a.stage.localeCompare(b.stage));
  const policy = [field('name', null, 'policy'), field('side'), ...which];
  const counts = keys => keys.map(key => field(key, number));
  const volume = [...counts(['sent', 'delivered']), ['bytes', row => row['sent-bytes'] + row['delivered-bytes'], bytes]];
  const would = ['would-delay', 'would-drop', 'would-shape', 'would-refuse'];
  return [
    table('Who waits now', run.waiting ?? [], [field('name', null, 'client'), field('role'), field('destination'),
      field('messages', number), field('waited', duration), field('reason', null, 'why')]),
    table('Policies that matched nothing', run.neverMatched, [field('name', null, 'policy'), field('place')]),
    table('Latency', stages, [...policy, field('stage'), field('count', number, 'messages'),
      ...['p50', 'p90', 'p99', 'p99.9', 'max'].map(key => field(key, duration))]),
    table('Counts', policies, [...policy, ['mode', row => row.mode ?? ''], ...counts(['sent', 'delivered']),
      field('waiting', number, run.waiting ? 'waiting' : 'most waiting'), ...counts(['dropped', 'shaped', 'unshaped', 'refused']), field('jitter', duration)]),
    table('If what is observed were enforced', policies.filter(row => would.some(key => row[key])), [...policy, ...counts(would)]),
    table('Busiest destinations', run.destinations, [field('name', null, 'destination'), field('type'), field('side'), ...volume]),
    table('Busiest clients', run.clients ?? [], [field('name', null, 'client'), field('user'), field('remote', null, 'address'), ...volume]),
    table('Subscriber caps', run.caps, [field('name', null, 'cap'), field('subscribers', number), field('cap', number, 'in force'), ...counts(['max', 'refused']),
      field('wouldRefuse', number, 'would refuse'), field('forecast', number), ['signal', row => row.scaleOut ? 'scale out' : '']]),
    table('Targets', run.targets, [field('name', null, 'policy'), field('p99', duration), field('boost', number), ['signal', row => row.outOfReach ? 'out of reach' : '']]),
    topology(run.fleet),
    table('Members', run.fleet.members, [field('name', null, 'member'), field('release'), field('policy', null, 'policy file'), field('remarks')]),
    table('Brokers of the fleet', run.fleet.brokers, [field('name', null, 'broker'), field('node', null, 'seen by'), field('hops', known(number)), field('load', known(percent)),
      field('battery', known(percent)), field('clients', known(number)), ['bridges to', row => row.heard ? row.bridges : '(not heard from)']]),
    table('Link health', run.fleet.connections, [field('name', null, 'connection'), field('node', null, 'of'), field('type'), field('state'), field('round-trip', known(duration), 'round trip'),
      field('one-way', known(duration), 'one way'), field('variation', known(duration), 'jitter'), field('expected', known(duration), 'forecast'), field('rate', bytes, 'bytes/s'),
      field('missed', number), field('alarm'), field('cause')]),
    table('Plans', run.fleet.plans, [field('type', null, 'plan'), field('name', null, 'for'), field('goal', null, 'where'), field('measure'), field('before', known(number)),
      field('after', known(number)), field('state'), field('text', null, 'why')]),
    table('Budgets', run.fleet.slices, [field('name', null, 'budget'), field('node', null, 'of'), field('rate', bytes, 'slice, bytes/s'), field('used', known(bytes), 'used, bytes/s'),
      ['from', row => row.leased ? 'the keeper' : 'the safe share']]),
    table('Limits of the fleet', run.fleet.limits, [field('name', null, 'policy'), field('type', null, 'kind'), field('node', null, 'of'), field('total', known(number)),
      field('share', known(number)), field('used', known(number)), ['keeper', row => row.leased ? 'heard' : 'not heard']]),
    table('Decisions', [...run.decisions].reverse(), [field('at', moment, 'UTC'), field('type'), field('name', null, 'of'), field('value', number), field('text', null, 'why'),
      ['from', row => Object.entries(row.inputs).map(([input, value]) => input + ' ' + number(value)).join('; ')]]),
    table('Events', [...run.marks].reverse(), [field('at', moment, 'UTC'), field('type'), field('text', null, 'what')]),
  ];
}
