// Form controls. A field carries the dotted path by which the API names it, so that a refusal can be shown at it.

import { Problem } from './api.js';
import { alert, fill, h } from './dom.js';

let lastID = 0;
const newID = () => `field-${++lastID}`;

export const textBox = (value, attributes) => h('input', { type: 'text', value, autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes });

/** Sets a select's options, each a value or [value, text], and keeps its choice if that remains. */
export function setOptions(select, options, chosen = select.value) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return fill(select, pairs.map(([value, text]) => h('option', { value, selected: value === chosen }, text)));
}

export const choice = (options, chosen, attributes) => setOptions(h('select', attributes), options, chosen);

export function checkBox(label, checked, attributes) {
  const input = h('input', { type: 'checkbox', checked, ...attributes });
  return Object.assign(h('label.check', {}, input, label), { input });
}

export function field(path, label, control, hint) {
  control.id = newID();
  return h('.field', { 'data-field': path }, h('label', { for: control.id }, label), control, hint && h('small', {}, hint));
}

export function wide(element) {
  element.classList.add('wide');
  return element;
}

/** A field of several numbers. Its read() gives their list, or undefined when all are empty. */
export function numbersField(path, label, names, values, hint) {
  const inputs = names.map((name, i) => textBox(values?.[i], { placeholder: name, 'aria-label': `${label}: ${name}` }));
  const element = h('.field.wide', { 'data-field': path }, h('span', {}, label), h('.inputs', {}, inputs), hint && h('small', {}, hint));
  const read = () => (inputs.some((input) => textOf(input)) ? inputs.map((input) => numberOf(input, true)) : undefined);
  const write = (list) => inputs.forEach((input, i) => { input.value = list?.[i] ?? ''; });
  return Object.assign(element, { read, write });
}

/** A line of controls for one named thing. */
export const line = (path, name, description, ...controls) =>
  h('.line', { 'data-field': path }, h('div', {}, h('strong', {}, name), description && h('small', {}, description)), h('.inputs', {}, controls));

export const textOf = (input) => input.value.trim() || undefined;

export const isNumber = (text) => text !== '' && Number.isFinite(Number(text));

/** Reads a number, or undefined from an empty box that is not required. */
export function numberOf(input, required = false) {
  const text = input.value.trim();
  if (isNumber(text)) return Number(text);
  if (text === '' && !required) return undefined;
  throw Object.assign(new Problem({ detail: text ? `“${text}” is not a number such as 0.25 or 1e-4.` : 'A number is needed here.' }), { input });
}

/** Reads a formula, or a list of numbers between commas. */
export function initialOf(input) {
  const parts = input.value.split(',').map((part) => part.trim());
  return parts.length > 1 && parts.every(isNumber) ? parts.map(Number) : textOf(input);
}

/** Drops the keys that have no value, and gives undefined if none is left. */
export function compact(object) {
  const entries = Object.entries(object).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Finds the field whose path shares most with the problem's. A job's paths start with its kind, which the fields leave out. */
function fieldAtFault(root, problem) {
  if (problem.input) return problem.input.closest('[data-field]');
  const path = `${problem.field ?? ''}.`.replace(/^(train|forecast|simulate|assimilate)\./, '').replace(/\[\d+\]/g, '')
    .replace(/^physics\.(bounds|priors)\./, 'physics.params.');
  const candidates = [...root.querySelectorAll('[data-field]')].filter((element) => !element.closest('[hidden]') && path.startsWith(`${element.dataset.field}.`));
  return candidates.sort((a, b) => b.dataset.field.length - a.dataset.field.length)[0];
}

function showProblem(root, problem, fallback) {
  const at = fieldAtFault(root, problem);
  if (!at) {
    fill(fallback, problem.message).scrollIntoView({ block: 'nearest' });
    return;
  }
  const message = h('p.error', { role: 'alert', id: newID() }, problem.message.replace(`${problem.field}: `, ''));
  at.append(message);
  at.closest('details')?.setAttribute('open', '');
  const isGroup = at.querySelector('[data-field]');
  const input = problem.input ?? (isGroup ? null : at.querySelector('input:not([hidden]), select'));
  input?.setAttribute('aria-invalid', 'true');
  input?.setAttribute('aria-describedby', message.id);
  input?.focus({ preventScroll: true });
  message.scrollIntoView({ block: 'center' });
}

function clearProblems(root) {
  for (const message of root.querySelectorAll('.error')) message.remove();
  for (const input of root.querySelectorAll('[aria-invalid]')) input.removeAttribute('aria-invalid');
}

/** Makes a form. Its run(action) does one thing at a time, and shows what goes wrong at the field at fault. */
export function form(onSubmit, ...children) {
  const fallback = alert();
  const element = h('form.stack', { novalidate: true }, children, fallback);
  element.run = async (action) => {
    if (element.ariaBusy === 'true') return;
    element.ariaBusy = 'true';
    fill(fallback);
    clearProblems(element);
    try {
      await action();
    } catch (problem) {
      showProblem(element, problem, fallback);
    }
    element.ariaBusy = 'false';
  };
  element.addEventListener('input', ({ target }) => clearProblems(target.closest('[data-field]') ?? target));
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    element.run(onSubmit);
  });
  return element;
}

export const submitButton = (label) => h('.row', {}, h('button.primary', { type: 'submit' }, label));

/** A button outside a form. What goes wrong is shown under its row. */
export function actionButton(label, action, style = 'plain') {
  const failure = alert();
  const onclick = async () => {
    if (button.ariaBusy === 'true') return;
    button.ariaBusy = 'true';
    failure.remove();
    try {
      await action(button);
    } catch (problem) {
      button.closest('.row, .scroll').after(fill(failure, problem.message));
      failure.scrollIntoView({ block: 'nearest' });
    }
    button.ariaBusy = 'false';
  };
  const button = h(`button.${style}`, { type: 'button', onclick }, label);
  return button;
}
