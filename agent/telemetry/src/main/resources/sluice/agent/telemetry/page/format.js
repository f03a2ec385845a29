// Figures as people read them, and elements whose content is always text.

const number = value => (value >= 100 ? Math.round(value) : Number(value.toPrecision(3))).toLocaleString('en', {maximumFractionDigits: 6});
const duration = millis => millis < 1000 ? number(millis) + ' ms' : number(millis / 1000) + ' s';
const clock = millis => new Date(millis).toISOString().slice(11, 19);
const moment = millis => new Date(millis).toISOString().slice(0, 10) + ' ' + clock(millis);

function bytes(amount) {
  const unit = Math.max(0, Math.min(4, Math.floor(Math.log10(amount / 0.9995) / 3)));
  return number(amount / 1000 ** unit) + ' ' + ['B', 'KB', 'MB', 'GB', 'TB'][unit];
}

function filled(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

const html = (name, attributes, ...children) => filled(document.createElement(name), attributes, children);
const svg = (name, attributes, ...children) => filled(document.createElementNS('http://www.w3.org/2000/svg', name), attributes, children);
