// Builds a table of figures.

/**
 * A column is a heading, what gives a row's value, and for a figure what words it; false stands for
 * none. The key tells the table from others while its title changes.
 */
function table(title, rows, wanted, {key = title, most = 500, troubled = () => false, note = ''} = {}) {
  if (rows.length === 0) {
    return '';
  }
  const columns = wanted.filter(column => column);
  const cell = (name, [, , inWords], content) => html(name, inWords ? {class: 'figure'} : {}, content);
  const line = row => html('tr', troubled(row) ? {class: 'troubled'} : {},
    ...columns.map(column => cell('td', column, column[2] ? column[2](column[1](row)) : column[1](row))));
  return html('section', {'data-key': key},
    html('h2', {}, title + (rows.length > most ? ` (the first ${most} of ${number(rows.length)})` : '')),
    html('div', {class: 'scroll', tabindex: 0}, html('table', {},
      html('tr', {}, ...columns.map(column => cell('th', column, column[0]))), ...rows.slice(0, most).map(line))),
    note && html('p', {class: 'note'}, note));
}

const field = (key, inWords, heading = key) => [heading, row => row[key], inWords];
