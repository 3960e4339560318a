// Elements, number formats and tables. Data enters the document only as text nodes and attributes.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const note = (...words) => html('p', {}, words);
const warning = (...words) => html('p', {class: 'warning'}, words);

const sum = values => values.reduce((total, value) => total + value, 0);
const most = values => values.reduce((top, value) => (value > top ? value : top), -Infinity);
const least = values => -most(values.map(value => -value));
const known = Number.isFinite;

const format = show => value => (known(value) ? show(value) : '–');
const count = format(value => Math.round(value).toLocaleString('en-US'));
const digits = format(value =>
  Math.abs(value) >= 999.5 ? count(value) : value && value.toPrecision(3),
);
const percent = format(value => `${(100 * value).toFixed(1)}%`);
const times = format(value => `${value.toFixed(2)}×`);
const signed = (value, unit) => `${value < 0 ? '−' : '+'}${Math.abs(value).toFixed(1)}${unit}`;
const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

// The SI prefix that suits a value, and what to divide by.
function prefixFor(value) {
  const power = value > 0 ? Math.max(-4, Math.min(4, Math.floor(Math.log10(value) / 3))) : 0;
  return [['p', 'n', 'µ', 'm', '', 'k', 'M', 'G', 'T'][power + 4], 1000 ** power];
}

const withUnit = unit =>
  format(value => {
    const [prefix, scale] = prefixFor(value);
    return `${digits(value / scale)} ${prefix}${unit}`;
  });

function section(title, ...children) {
  return html('section', {'aria-label': title}, html('h2', {}, title), children);
}

// A menu above whatever `show` makes of the chosen index.
function chooser(label, options, show, chosen = 0) {
  const shown = html('div', {}, show(chosen));
  const change = event => shown.replaceChildren(html('div', {}, show(event.target.selectedIndex)));
  const menu = html(
    'select',
    {change},
    options.map(option => html('option', {}, option)),
  );
  menu.selectedIndex = chosen;
  return html('div', {}, html('label', {}, `${label} `, menu), shown);
}

const headline = figures =>
  html(
    'dl',
    {},
    figures
      .filter(([, value]) => value !== '–')
      .map(([name, value]) => html('div', {}, html('dt', {}, name), html('dd', {}, value))),
  );

// A column is {heading, value(row), show(value, row), kind, hint(row)}; a click on it sorts.
function table(columns, rows, footer) {
  const cell = (column, row) => {
    const value = column.value(row);
    return html(
      'td',
      {class: column.kind, title: column.hint?.(row)},
      column.show ? column.show(value, row) : value,
    );
  };
  const line = row =>
    html(
      'tr',
      {},
      columns.map(column => cell(column, row)),
    );
  const body = html('tbody', {}, rows.map(line));
  const lines = [...body.children];

  function sort(column, heading) {
    const ascending = heading.getAttribute('aria-sort') === 'descending';
    for (const other of headings) other.removeAttribute('aria-sort');
    heading.setAttribute('aria-sort', ascending ? 'ascending' : 'descending');
    const keys = rows.map(row => column.value(row) ?? -Infinity);
    const order = [...rows.keys()].sort((a, b) => (keys[a] < keys[b]) - (keys[a] > keys[b]));
    fill(
      body,
      {},
      (ascending ? order.reverse() : order).map(index => lines[index]),
    );
  }
  const headings = columns.map(column =>
    html(
      'th',
      {class: column.kind, click: event => sort(column, event.currentTarget)},
      column.heading,
    ),
  );
  return html(
    'div',
    {class: 'table'},
    html(
      'table',
      {},
      html('thead', {}, html('tr', {}, headings)),
      body,
      footer && html('tfoot', {}, line(footer)),
    ),
  );
}
