// Builders of elements. Strings only ever become text nodes, so users' text stays text.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and null and false are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Makes an element from a selector such as "p.muted". */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  return build(element, attributes, children);
}

export const svg = (tag, attributes, ...children) => build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const card = (title, ...children) => h('section.card', {}, title && h('h2', {}, title), children);

export const link = (kind, id, text) => h('a', { href: `#/${kind}/${encodeURIComponent(id)}` }, text ?? id);

export const notes = (list) => list?.length > 0 && h('ul.notes', {}, list.map((note) => h('li', {}, note)));

export const alert = (error) => h('p.alert', { role: 'alert' }, error?.message);

export const more = (title, ...children) => h('details', {}, h('summary', {}, title), h('.stack', {}, children));

/** Shows [label, value] pairs, but for those with no value. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false);
  return h('dl.facts', {}, known.map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))));
}

export const tableRow = (cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell)));

export function table(headings, rows, style = 'plain') {
  const head = h('thead', {}, h('tr', {}, headings.map((heading) => h('th', { scope: 'col' }, heading))));
  return h('.scroll', {}, h(`table.${style}`, {}, head, h('tbody', {}, rows.map(tableRow))));
}
