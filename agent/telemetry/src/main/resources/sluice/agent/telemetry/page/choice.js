// Chooses the policies or classes that the plots show, and gives each one colour for all plots.

const COLOURS = 8;

/** The names that the reader has chosen; null until then. */
let chosen = null;

/** The number of each shown name's colour. A name keeps it for as long as it is shown. */
const shown = new Map();

function colourOf(name) {
  const index = shown.get(name);
  return index < COLOURS ? `var(--c${index})` : `hsl(${Math.round(85 + (index - COLOURS) * 137.5) % 360} 70% 42%)`;
}

/** A name, after its colour if it is in the plots. */
const withColour = name => html('span', {}, shown.has(name) && html('i', {class: 'swatch', style: 'background:' + colourOf(name)}), name);

/** Shows the first few of the ranked names, unless the reader has chosen others. */
function choose(ranked, noun, rule) {
  const wanted = new Set(chosen ? ranked.filter(name => chosen.has(name)) : ranked.slice(0, COLOURS));
  [...shown.keys()].filter(name => !wanted.has(name)).forEach(name => shown.delete(name));
  for (const name of wanted) {
    const taken = new Set(shown.values());
    for (let index = 0; !shown.has(name); index++) {
      if (!taken.has(index)) {
        shown.set(name, index);
      }
    }
  }

  const note = wanted.size === ranked.length ? `The plots show all ${noun}.`
    : `The plots show ${wanted.size} of ${ranked.length} ${noun}${chosen ? ', as chosen' : ': ' + rule}.`;
  byId('choice').hidden = ranked.length < 2 && !chosen;
  patch(byId('choice-note'), [new Text(note + ' Choose…')]);
  patch(byId('choice-list'), [...ranked].sort((a, b) => a.localeCompare(b, 'en', {numeric: true}))
    .map(name => html('label', {'data-key': name}, html('input', {type: 'checkbox', value: name}), name)));
  byId('choice-list').querySelectorAll('input').forEach(box => box.checked = wanted.has(box.value));
}

function whenChosen(redraw) {
  byId('choice-list').addEventListener('change', () => {
    chosen = new Set([...byId('choice-list').querySelectorAll('input:checked')].map(box => box.value));
    redraw();
  });
  byId('choice-reset').addEventListener('click', () => {
    chosen = null;
    redraw();
  });
}
