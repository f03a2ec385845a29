// Figures as people read them, and elements whose content is always text.

const number = value => (value >= 100 ? Math.round(value) : Number(value.toPrecision(3))).toLocaleString('en', {maximumFractionDigits: 6});
const duration = millis => millis < 1000 ? number(millis) + ' ms' : number(millis / 1000) + ' s';
const clock = millis => new Date(millis).toISOString().slice(11, 19);
const moment = millis => new Date(millis).toISOString().slice(0, 10) + ' ' + clock(millis);
const percent = share => Math.round(100 * share) + '%';
const plural = (count, one, many = one + 's') => number(count) + ' ' + (count === 1 ? one : many);
const known = inWords => value => value === null || value === undefined ? '-' : inWords(value);
const importance = level => ({1: 'low', 4: 'medium', 7: 'high', 9: 'critical'})[level] ?? 'importance ' + level;

/** A length of time that may be days. */
function period(seconds) {
  const [length, unit] = [[86400, 'days'], [3600, 'h'], [60, 'min']].find(([each]) => seconds >= 2 * each) ?? [1, 's'];
  return number(seconds / length) + ' ' + unit;
}

/** Messages a second, or a minute or an hour if they are rare. */
function rate(perSecond) {
  if (perSecond === 0 || perSecond >= 0.1) {
    return number(perSecond) + '/s';
  }
  return perSecond * 60 >= 0.9995 ? number(perSecond * 60) + '/min' : number(perSecond * 3600) + '/h';
}

/** The items in lists, by the text that the function gives for each. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.has(key) ? groups.get(key).push(item) : groups.set(key, [item]);
  }
  return groups;
}

function bytes(amount) {
  const unit = Math.max(0, Math.min(4, Math.floor(Math.log10(amount / 0.9995) / 3)));
  return number(amount / 1000 ** unit) + ' ' + ['B', 'KB', 'MB', 'GB', 'TB'][unit];
}

function filled(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children.filter(child => child));
  return node;
}

const html = (name, attributes, ...children) => filled(document.createElement(name), attributes, children);
const svg = (name, attributes, ...children) => filled(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children);
const byId = id => document.getElementById(id);
