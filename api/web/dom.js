// Builders of elements. Strings only ever become text nodes, so users' text stays text.

/** @import { Content, Json, Part } from './types.js' */

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, children);
}

/**
 * Replaces an element's children. Lists are flattened, and null and false are skipped.
 * @type {(element: Part, ...children: Content[]) => Part}
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ''));
  return element;
}

/**
 * Makes an element from a selector such as "p.muted".
 * @type {(selector: string, attributes?: Json, ...children: Content[]) => Part}
 */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  return build(element, attributes, children);
}

/** @type {(tag: string, attributes?: Json, ...children: Content[]) => SVGElement} */
export const svg = (tag, attributes, ...children) => build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @type {(title: string | null, ...children: Content[]) => Part} */
export const card = (title, ...children) => h('section.card', {}, title && h('h2', {}, title), children);

/** @type {(collection: string, id: string, text?: Content) => HTMLElement} */
export const link = (kind, id, text) => h('a', { href: `#/${kind}/${encodeURIComponent(id)}` }, text ?? id);

/** @type {(list?: string[]) => Content} */
export const notes = (list) => list?.length > 0 && h('ul.notes', {}, list.map((note) => h('li', {}, note)));

/**
 * Links to the files that a job, model or twin was made from.
 * @type {(record: Json) => Content}
 */
export function inputLinks({ inputs = [] }) {
  const files = inputs.filter(({ kind }) => kind === 'dataset');
  return files.length > 0 && files.map(({ id, name }, i) => [i > 0 && ', ', link('datasets', id, name)]);
}

/**
 * Gives a problem's words, with a link to each record that is in the way.
 * @type {(problem: Json) => Content}
 */
export const explanation = (problem) => [problem.message, problem.inTheWay?.map(({ kind, id }) => [' · ', link(`${kind}s`, id, `Open that ${kind}`)])];

/** @type {(problem?: Json) => HTMLElement} */
export const alert = (problem) => h('p.alert', { role: 'alert' }, problem && explanation(problem));

/** @type {(title: string, ...children: Content[]) => HTMLElement} */
export const more = (title, ...children) => h('details', {}, h('summary', {}, title), h('.stack', {}, children));

/**
 * Shows [label, value] pairs, but for those with no value.
 * @type {(pairs: [string, Content][]) => HTMLElement}
 */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false);
  return h('dl.facts', {}, known.map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))));
}

/** @type {(cells: Content[]) => HTMLElement} */
export const tableRow = (cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell)));

/** @type {(headings: string[], rows: Content[][], style?: string) => HTMLElement} */
export function table(headings, rows, style = 'plain') {
  const head = h('thead', {}, h('tr', {}, headings.map((heading) => h('th', { scope: 'col' }, heading))));
  return h('.scroll', {}, h(`table.${style}`, {}, head, h('tbody', {}, rows.map(tableRow))));
}
