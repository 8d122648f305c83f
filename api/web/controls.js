// Inputs for the API's values. Each one's read() gives undefined when it is empty, and throws when it cannot be read.

/** @import { Control, Json } from './types.js' */

import { Problem } from './api.js';
import { fill, h } from './dom.js';
import { isNumber, isObject, objectOf, parseNumber, whyNoNumber } from './values.js';

const PLAIN = { autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false' };

/** @type {(input: HTMLElement, detail: string) => Problem} */
export const problemAt = (input, detail) => Object.assign(new Problem({ detail }), { input });

/** Makes a box whose text, when there is any, goes through parse. Its write(value) goes through format. */
function parsedBox(value, attributes, parse, format = String) {
  const input = h('input', { type: 'text', ...PLAIN, ...attributes });
  input.write = (next) => { input.value = next == null ? '' : format(next); };
  input.read = () => (input.value.trim() || attributes?.required ? parse(input.value.trim(), input) : undefined);
  input.write(value);
  return input;
}

function toNumber(text, input) {
  if (!isNumber(text)) throw problemAt(input, whyNoNumber(text));
  return parseNumber(text);
}

const toFormula = (text, input) => (isNumber(text) || text === '' ? toNumber(text, input) : text);

function toJSON(text, input) {
  try {
    return JSON.parse(text);
  } catch {
    throw problemAt(input, `This is not JSON${input.placeholder ? `, such as ${input.placeholder}` : ''}.`);
  }
}

function toState(text) {
  if (/^\w+\s*:/.test(text)) return objectOf([...text.matchAll(/(\w+)\s*:([^;]*)/g)].map(([, name, one]) => [name, toState(one.trim())]));
  const parts = text.split(',');
  return parts.length > 1 && parts.every(isNumber) ? parts.map(parseNumber) : text;
}

const stateText = (state) => (isObject(state) ? Object.entries(state).map(([name, one]) => `${name}: ${stateText(one)}`).join('; ') : [state].flat().join(', '));

const boxOf = (parse, format) => (placeholder, attributes) => (value) => parsedBox(value, { placeholder, ...attributes }, parse, format);

/** @typedef {(placeholder?: string, attributes?: Json) => Control} Box */

/** @type {Box} */
export const aText = boxOf(String);

/** @type {Box} */
export const aNumber = boxOf(toNumber);

/** @type {Box} */
export const aFormula = boxOf(toFormula);

/** @type {Box} */
export const someJSON = boxOf(toJSON, JSON.stringify);

/** @type {Box} */
export const someWords = boxOf((text) => text.split(/\s+/), (words) => words.join(' '));

/**
 * A field's state: a formula, numbers between commas, or "u: formula; w: formula". Its formulas() leaves out the fields' names.
 * @type {Box}
 */
export const aState = (placeholder) => (value) => {
  const box = parsedBox(value, { placeholder }, toState, stateText);
  return Object.assign(box, { formulas: () => box.value.split(';').map((part) => part.replace(/^\s*\w+\s*:/, '')) });
};

/**
 * Sets a select's options, each a value or [value, text], and keeps its choice if that remains.
 * @type {(select: HTMLSelectElement, options: any[], chosen?: any) => HTMLSelectElement}
 */
export function setOptions(select, options, chosen = select.value) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const listed = JSON.stringify(pairs);
  // An open menu closes when its options are replaced.
  if (select.listed !== listed) fill(Object.assign(select, { listed }), pairs.map(([value, text]) => h('option', { value }, text)));
  select.selectedIndex = Math.max(0, pairs.findIndex(([value]) => String(value) === String(chosen)));
  return select;
}

/**
 * A value that is none of the options joins them, so that it is not lost.
 * @type {(options: any[], attributes?: Json) => Control}
 */
export const oneOf = (options, attributes) => (value) => {
  const values = options.map((option) => [option].flat()[0]);
  const select = setOptions(h('select', attributes), value == null || values.includes(value) ? options : [...options, value], value ?? values[0]);
  return Object.assign(select, { read: () => (select.value === '' ? undefined : [...values, value].find((one) => String(one) === select.value) ?? select.value) });
};

/** @type {(label: string, attributes?: Json) => Control} */
export const aTick = (label, attributes) => (checked) => {
  const input = h('input', { type: 'checkbox', checked, ...attributes });
  return Object.assign(h('label.check', {}, input, label), { input, read: () => input.checked || undefined });
};

/**
 * A list of numbers, with a box for each. Where it is open, an empty box is a null.
 * @type {(label: string, names: string[], open?: boolean) => Control}
 */
export const someNumbers = (label, names, open = false) => (values) => {
  const boxes = names.map((name, i) => aNumber(name, { 'aria-label': `${label}: ${name}` })(values?.[i]));
  const read = () => (boxes.some((box) => box.value.trim()) ? boxes.map((box) => box.read() ?? (open ? null : toNumber('', box))) : undefined);
  const write = (list) => boxes.forEach((box, i) => box.write(list?.[i]));
  return Object.assign(h('.inputs', {}, boxes), { boxes, read, write });
};

/**
 * An object whose keys the user names. There is always an empty row, for one more. Its names() and texts() never throw.
 * @type {(label: string, namePlaceholder: string, valuePlaceholder: string, attributes?: Json) => Control}
 */
export const somePairs = (label, namePlaceholder, valuePlaceholder, attributes) => (object) => {
  const [element, rows] = [h('.lines'), []];
  const add = (name, value) => {
    const boxOfRow = (what, placeholder, more) => aText(placeholder, { 'aria-label': `${label}: ${what} ${rows.length + 1}`, ...more });
    rows.push([boxOfRow('name', namePlaceholder)(name), boxOfRow('value', valuePlaceholder, attributes)(value)]);
    element.append(h('.inputs', {}, rows.at(-1)));
  };
  const filled = () => rows.filter((row) => row.some((box) => box.read()));
  const whole = (row) => row.map((box) => box.read() ?? toMissing(box));
  for (const [name, value] of Object.entries(object ?? {})) add(name, value);
  add();
  element.addEventListener('input', () => filled().includes(rows.at(-1)) && add());
  return Object.assign(element, { add, read: () => objectOf(filled().map(whole)), names: () => filled().map(([name]) => name.value.trim()), texts: () => filled().map(([, box]) => box.value) });
};

function toMissing(box) {
  throw problemAt(box, 'Fill in both boxes, or empty both.');
}
