// The layout of forms. A field carries the dotted path by which the API names it, so that a refusal can be shown at it.

/** @import { Content, Control, Json, Part } from './types.js' */

import { problemAt, someJSON } from './controls.js';
import { h, more } from './dom.js';
import { compact, isObject, objectOf } from './values.js';

let lastID = 0;

/** @type {() => string} */
export const newID = () => `field-${++lastID}`;

/**
 * Labels a control, which stays at hand as the field's control.
 * @type {(path: string, label: string, control: HTMLElement, hint?: Content) => Part}
 */
export function field(path, label, control, hint) {
  const isSingle = control.matches('input, select');
  control.id = newID();
  const caption = isSingle ? h('label', { for: control.id }, label) : h('span', {}, label);
  return Object.assign(h(isSingle ? '.field' : '.field.wide', { 'data-field': path }, caption, control, hint && h('small', {}, hint)), { control });
}

/** @type {(element: Part) => Part} */
export function wide(element) {
  element.classList.add('wide');
  return element;
}

/**
 * A line of controls for one named thing.
 * @type {(path: string, name: string, description: Content, ...controls: Content[]) => HTMLElement}
 */
export const line = (path, name, description, ...controls) =>
  h('.line', { 'data-field': path }, h('div', {}, h('strong', {}, name), description && h('small', {}, description)), h('.inputs', {}, controls));

/**
 * Makes the fields of one object of the API's, filled from the given one. add(key, label, control, hint) makes a field, and read() gives
 * the object, less what is hidden. others(...keys) makes a field for every key but those that were added or are named here, so that none is lost.
 * @type {(path: string, given?: Json) => {add: (key: string, label: string, control: Control, hint?: Content) => Part, others: (...keys: string[]) => Part, read: () => Json}}
 */
export function objectFields(path, given) {
  const fields = new Map();
  let rest;
  const add = (key, label, control, hint) => fields.set(key, field(path ? `${path}.${key}` : key, label, control(given?.[key]), hint)).get(key);
  const others = (...keys) => {
    rest = someJSON('{"key": 1}')(objectOf(Object.entries(given ?? {}).filter(([key]) => !fields.has(key) && !keys.includes(key))));
    return wide(field(`${path}.others`, 'Other keys', rest, 'In JSON, as the manual names them'));
  };
  const read = () => {
    const extra = (rest?.closest('[hidden]') ? undefined : rest?.read()) ?? {};
    if (!isObject(extra)) throw problemAt(rest, 'This must be in braces, as {"key": 1} is.');
    return { ...objectOf([...fields].map(([key, one]) => [key, one.closest('[hidden]') ? undefined : one.control.read()])), ...compact(extra) };
  };
  return { add, others, read };
}

/**
 * Folds away what a first fit does not need. It starts open if anything in it is filled in.
 * @type {(title: string, ...children: Content[]) => HTMLElement}
 */
export function optional(title, ...children) {
  const element = more(title, children);
  const isFilled = (input) => (input.type === 'checkbox' ? input.checked : input.value !== '') && !input.closest('[hidden]');
  queueMicrotask(() => { element.open ||= [...element.querySelectorAll('input, select')].some(isFilled); });
  return element;
}

/**
 * Makes a list with a line for each name. A line is made once, and keeps what was typed in it while it is away.
 * Its show(names) sets the lines, get(name) gives one, and entries() gives [name, line] for those shown.
 * @type {(make: (name: string) => Part, selector?: string) => Part}
 */
export function namedLines(make, selector = '.lines') {
  const [list, made] = [h(selector), new Map()];
  let shown = [];
  list.get = (name) => made.set(name, made.get(name) ?? make(name)).get(name);
  list.entries = () => shown.map((name) => [name, list.get(name)]);
  list.show = (names) => {
    const wanted = (shown = [...new Set(names)]).map(list.get);
    // Moving the line that is being typed in would lose the focus.
    for (const old of [...list.children]) if (!wanted.includes(old)) old.remove();
    wanted.forEach((next, i) => list.children[i] !== next && list.insertBefore(next, list.children[i] ?? null));
    return list;
  };
  return list;
}

/**
 * Tells a form that a control has been changed for the user.
 * @type {(element: HTMLElement) => void}
 */
export function changed(element) {
  for (const name of ['input', 'change']) element.dispatchEvent(new Event(name, { bubbles: true }));
}
