// The form that solves an equation with no data.

/** @import { Content, Earlier, Json, View } from './types.js' */

import { get } from './api.js';
import { aNumber, aState, problemAt, someJSON } from './controls.js';
import { card, h } from './dom.js';
import { objectFields, optional, wide } from './fields.js';
import { form, keepDraft, savedDraft, startJob, submitButton } from './form.js';
import { physicsCard } from './physics.js';
import { datasetPicker } from './picker.js';
import { ifReadable } from './values.js';

const BUMP = 'exp(-100 * (x - 0.5)^2)';

/** @type {(start: Json, earlier: Earlier | undefined, signal: AbortSignal) => Promise<Content>} */
export async function simulateForm(start, earlier, signal) {
  const given = savedDraft() ?? { initial: BUMP, dt: 0.01, steps: 100, ...start };
  const { items: equations } = await get('/v1/pdes');
  const [spec, hint] = [objectFields('', given), h('span')];
  const initial = wide(spec.add('initial', 'The field at the start', aState(), hint));
  const rate = wide(spec.add('initial_rate', 'Its rate of change', aState('0')));
  const table = spec.add('dataset', 'A table of inputs', datasetPicker({ kind: 'table', label: 'A table of inputs', none: 'None' }));
  const series = wide(spec.add('inputs', 'Other inputs', someJSON('{"power": [[0, 1], [5, 0]]}'), 'Pairs of time and value, by name'));
  const run = card('The run',
    h('.fields', {}, initial, rate, spec.add('dt', 'Time step', aNumber('', { required: true })), spec.add('steps', 'Steps', aNumber('', { required: true }))),
    optional('Inputs, and more', h('.fields', {}, table, series, spec.add('start', 'First time', aNumber('0')), spec.others('physics'))), submitButton('Simulate'));
  const context = () => ({
    sensors: [], formulas: [initial, rate].filter(({ hidden }) => !hidden).flatMap(({ control }) => control.formulas()),
    inputs: [...(table.control.chosen()?.table.inputs ?? []).map(({ name }) => name), ...Object.keys(ifReadable(series.control.read) ?? {})],
  });
  const physics = physicsCard(equations, { given: given.physics, canLearn: false, context });

  let suggested = BUMP;
  const refresh = () => {
    const [{ order, variables } = {}, fieldNames] = [physics.equation(), physics.fieldNames()];
    rate.hidden = order !== 2;
    hint.textContent = (variables && `A number for each of ${variables.join(', ')}`) || (fieldNames ? fieldNames.map((name) => `${name}: formula`).join('; ') : 'A formula of x, y and pi');
    if (initial.control.value === suggested) initial.control.value = suggested = variables?.map(() => 1).join(', ') ?? BUMP;
    physics.refresh();
  };
  const read = () => ({ physics: physics.read(), ...spec.read() });
  const submit = () => (physics.equation() ? startJob({ simulate: read() }, earlier, signal) : Promise.reject(problemAt(physics.select, 'Choose an equation.')));
  const element = form(submit, physics, run);
  element.addEventListener('input', refresh);
  keepDraft(element, read, signal);
  refresh();
  return element;
}

/** @type {View} */
export const simulateView = async ({ signal }) =>
  [h('h1', {}, 'Simulate an equation'), h('p.muted', {}, 'See what it does from a given start, with no data.'), await simulateForm({}, undefined, signal)];
