// Forms and buttons that call the API, and show what goes wrong where it belongs.

/** @import { Content, Earlier, Json, Part } from './types.js' */

import { address, post } from './api.js';
import { alert, explanation, fill, h } from './dom.js';
import { newID } from './fields.js';
import { ifReadable, mergePatch } from './values.js';

/** Finds the field whose path shares most with the problem's. A job's paths start with its kind, which the fields leave out. */
function fieldAtFault(root, problem) {
  if (problem.input) return problem.input.closest('[data-field]');
  let path = `${problem.field ?? ''}.`.replace(/^(train|forecast|simulate|assimilate|compare|plan)\./, '').replace(/\[\d+\]/g, '');
  let scope = problem.scope ?? root;
  for (const candidate of root.querySelectorAll('[data-candidate]')) {
    const prefix = `candidates.${candidate.dataset.candidate}.`;
    if (path.startsWith(prefix)) [scope, path] = [candidate, `physics.${path.slice(prefix.length).replace(/^physics\./, '')}`];
  }
  const fields = [...scope.querySelectorAll('[data-field]')].filter((element) => !element.closest('[hidden]') && path.startsWith(`${element.dataset.field}.`));
  return fields.sort((a, b) => b.dataset.field.length - a.dataset.field.length)[0];
}

function showProblem(root, problem, fallback) {
  const at = fieldAtFault(root, problem);
  if (!at) {
    fill(fallback, explanation(problem)).scrollIntoView({ block: 'nearest' });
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

/**
 * Makes a form. Its run(action) does one thing at a time, in order, so a submission waits for a file that is being read.
 * @type {(onSubmit: () => Promise<void>, ...children: Content[]) => Part}
 */
export function form(onSubmit, ...children) {
  const fallback = alert();
  const element = h('form.stack', { novalidate: true }, children, fallback);
  let [queue, submitting] = [Promise.resolve(), false];
  const attempt = async (action) => {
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
  element.run = (action) => (queue = queue.then(() => attempt(action)));
  element.addEventListener('input', ({ target }) => clearProblems(target.closest('[data-field]') ?? target));
  element.addEventListener('submit', async (event) => {
    event.preventDefault();
    if (submitting) return; // a double click starts one job
    submitting = true;
    await element.run(onSubmit);
    submitting = false;
  });
  return element;
}

/**
 * Keeps what a form holds with the browser's history, so that Back and a reload find it as savedDraft(). It returns the function that saves.
 * @type {(element: HTMLElement, read: () => Json, signal: AbortSignal) => () => void}
 */
export function keepDraft(element, read, signal) {
  const save = () => {
    const draft = !signal.aborted && ifReadable(read);
    if (draft && mergePatch(savedDraft(), draft) !== undefined) history.replaceState({ draft: JSON.stringify(draft) }, '');
  };
  for (const name of ['change', 'submit']) element.addEventListener(name, save);
  return save;
}

/** @type {() => Json | undefined} */
export const savedDraft = () => history.state?.draft && JSON.parse(history.state.draft);

/**
 * Starts a job, as a rerun if it changes an earlier one, and shows it unless the user has gone elsewhere.
 * @type {(request: Json, earlier: Earlier | undefined, signal: AbortSignal) => Promise<void>}
 */
export async function startJob(request, earlier, signal) {
  const afresh = () => post('/v1/jobs', request);
  const rerun = () => post(address('jobs', earlier.id, 'rerun'), mergePatch(earlier.request, request) ?? {});
  const job = await (earlier ? rerun().catch((problem) => (problem.status === 404 ? afresh() : Promise.reject(problem))) : afresh());
  if (!signal.aborted) location.hash = `#/jobs/${job.id}`;
}

/** @type {(label: Content) => HTMLElement} */
export const submitButton = (label) => h('.row', {}, h('button.primary', { type: 'submit' }, label));

/** @type {(label: string, onclick: () => any, attributes?: Json) => HTMLElement} */
export const button = (label, onclick, attributes) => h('button', { type: 'button', onclick, ...attributes }, label);

/**
 * A button that calls the API outside a form. What goes wrong is shown under its row.
 * @type {(label: string, action: (pressed: HTMLElement) => Promise<any>, style?: string) => HTMLElement}
 */
export function actionButton(label, action, style = 'plain') {
  const failure = alert();
  const onclick = async () => {
    if (pressed.ariaBusy === 'true') return;
    pressed.ariaBusy = 'true';
    failure.remove();
    try {
      await action(pressed);
    } catch (problem) {
      pressed.closest('.row, .scroll').after(fill(failure, explanation(problem)));
      failure.scrollIntoView({ block: 'nearest' });
    }
    pressed.ariaBusy = 'false';
  };
  const pressed = button(label, onclick, { class: style });
  return pressed;
}
