// The figures behind the plots.

const WOULD = ['would-delay', 'would-drop', 'would-shape', 'would-refuse'];

function tablesOf(runs, live) {
  const run = runs[0];
  const compared = runs.length > 1;
  const span = live ? 'since the start at ' + moment(run.start) + ' UTC' : 'over the whole period';
  const policies = runs.flatMap((each, i) => each.policies.map(policy => ({...policy, seconds: each.seconds, earlier: i > 0})))
    .sort((a, b) => a.name.localeCompare(b.name) || a.side.localeCompare(b.side));
  const stages = policies.flatMap(policy => Object.entries(policy.stages).map(([stage, timed]) => ({...policy, ...timed, stage})))
    .sort((a, b) => a.name.localeCompare(b.name) || a.side.localeCompare(b.side) || STAGES.indexOf(a.stage) - STAGES.indexOf(b.stage));
  const policy = [['policy', row => withColour(row.name)], field('side'), compared && ['run', row => row.earlier ? 'before' : 'now']];
  const counts = keys => keys.map(key => field(key, number));
  // Runs differ in length, so their counts are compared as rates.
  const amounts = keys => keys.map(key => compared ? [key, row => row.counts[key] / row.seconds, rate] : [key, row => row.counts[key], number]);
  const volume = [...counts(['sent', 'delivered']), ['bytes', row => row['sent-bytes'] + row['delivered-bytes'], bytes]];
  const unlessZero = inWords => value => value ? inWords(value) : '-';
  return [
    table(live ? 'All who wait now' : 'The longest waits', run.summary.holds, [field('name', null, 'client'), field('role'), field('destination'),
      !live && field('at', known(moment), 'UTC'), field('messages', number, 'waiting'), field('waited', unlessZero(duration), 'next has waited'),
      field('unacknowledged', number), field('oldest', unlessZero(duration), 'oldest of those'), field('reason', null, 'why')]),
    run.summary.policies.length > POLICIES_SHOWN && latencyTable(runs, live, 'all latency', 500),
    table('Busiest keys', run.keys ?? [], [field('name', null, 'key'), field('destination', null, 'queue'), ['importance', row => importance(row.importance)],
      field('messages', number), field('waited', duration), field('share', percent), field('reason', null, 'why')]),
    table('Targets, ' + periodOf(run, live), run.summary.targets, [['policy', row => withColour(row.name)], field('p99', duration, 'p99 wanted'),
      field('measured', known(duration)), field('verdict', null, 'result'), field('boost', number)],
    {key: 'targets', troubled: row => row.missed, note: 'A target is for the stage waiting: in a broker, from arrival to dispatch.'}),
    table('Policies that matched nothing', run.neverMatched, [field('name', null, 'policy'), field('place')]),
    table('Latency by stage, ' + span, stages, [...policy, field('stage'), field('count', number, 'timed'),
      ...['p50', 'p90', 'p99', 'p99.9', 'max'].map(key => field(key, duration))], {key: 'stages'}),
    table((compared ? 'Rates, ' : 'Counts, ') + span, policies, [...policy, field('mode'), ...amounts(['sent', 'delivered']),
      field('waiting', number, live ? 'waiting now' : 'most waiting'), ...amounts(['dropped', 'shaped', 'unshaped', 'refused']),
      field('jitter', duration, live ? 'latest jitter' : 'mean jitter')], {key: 'counts'}),
    table('If what is observed were enforced, ' + span, policies.filter(row => WOULD.some(key => row.counts[key])), [...policy, ...amounts(WOULD)], {key: 'would'}),
    table('Links, ' + span, run.linkUse, [field('name', null, 'link'), field('side'), ['importance', row => importance(row.importance)],
      field('bytesPerSecond', bytes, 'bytes/s'), field('share', known(percent), 'of its rate')], {key: 'links'}),
    table('Busiest destinations, ' + span, run.destinations, [field('name', null, 'destination'), field('type'), field('side'), ...volume], {key: 'destinations'}),
    table('Busiest clients, ' + span, run.clients ?? [], [field('name', null, 'client'), field('user'), field('remote', null, 'address'), ...volume], {key: 'clients'}),
    table('Subscriber caps', run.caps, [field('name', null, 'cap'), field('subscribers', number), field('cap', number, 'in force'), ...counts(['max', 'refused']),
      field('wouldRefuse', number, 'would refuse'), field('forecast', number), ['signal', row => row.scaleOut ? 'scale out' : '']]),
    topology(run.fleet),
    table('Members', run.fleet.members, [field('name', null, 'member'), field('release'), field('policy', null, 'policy file'), field('remarks')]),
    table('Brokers of the fleet', run.fleet.brokers, [field('name', null, 'broker'), field('node', null, 'seen by'), field('hops', known(number)), field('load', known(percent)),
      field('battery', known(percent)), field('clients', known(number)), ['bridges to', row => row.heard ? row.bridges : '(not heard from)']]),
    table('Link health', run.fleet.connections, [field('name', null, 'connection'), field('node', null, 'of'), field('type'), field('state'), field('round-trip', known(duration), 'round trip'),
      field('one-way', known(duration), 'one way'), field('variation', known(duration), 'jitter'), field('expected', known(duration), 'forecast'), field('rate', known(bytes), 'bytes/s'),
      field('missed', known(number)), field('alarm'), field('cause')], {troubled: row => row.alarm}),
    table('Plans', run.fleet.plans, [field('type', null, 'plan'), field('name', null, 'for'), field('goal', null, 'where'), field('measure'), field('before', known(number)),
      field('after', known(number)), field('state'), field('text', null, 'why')]),
    table('Budgets', run.fleet.slices, [field('name', null, 'budget'), field('node', null, 'of'), field('rate', known(bytes), 'slice, bytes/s'), field('used', known(bytes), 'used, bytes/s'),
      ['from', row => row.leased ? 'the keeper' : 'the safe share']]),
    table('Limits of the fleet', run.fleet.limits, [field('name', null, 'policy'), field('type', null, 'kind'), field('node', null, 'of'), field('total', known(number)),
      field('share', known(number)), field('used', known(number)), ['keeper', row => row.leased ? 'heard' : 'not heard']]),
    table('Decisions', [...run.decisions].reverse(), [field('at', moment, 'UTC'), field('type'), field('name', null, 'of'), field('value', number), field('text', null, 'why'),
      ['from', row => Object.entries(row.inputs).map(([input, value]) => input + ' ' + number(value)).join('; ')]]),
    table('Events', [...run.marks].reverse(), [field('at', moment, 'UTC'), field('type'), field('text', null, 'what')], {troubled: isBad}),
  ];
}
