// The form that solves an equation with no data.

import { get, post } from './api.js';
import { card, h } from './dom.js';
import { field, form, initialOf, numberOf, submitButton, textBox, wide } from './form.js';
import { physicsCard } from './physics.js';

const BUMP = 'exp(-100 * (x - 0.5)^2)';

export function simulateForm(equations, mesh) {
  const physics = physicsCard(mesh ? equations.filter(({ dimensions }) => dimensions.includes(2)) : equations, { canLearn: false, mesh });
  const [initial, rate, dt, steps] = [textBox(BUMP), textBox('', { placeholder: '0' }), textBox('0.01'), textBox('100')];
  const hint = h('span', {}, 'A formula of x, y and pi');
  const rateField = wide(field('initial_rate', 'Its rate of change', rate));
  let suggested = BUMP;
  const refresh = () => {
    const { order, variables } = physics.equation() ?? {};
    rateField.hidden = order !== 2;
    hint.textContent = variables ? `A number for each of ${variables.join(', ')}` : 'A formula of x, y and pi';
    if (initial.value === suggested) initial.value = suggested = variables?.map(() => 1).join(', ') ?? BUMP;
  };
  physics.addEventListener('input', refresh);
  refresh();
  const start = async () => {
    const simulate = { physics: physics.read(), initial: initialOf(initial), dt: numberOf(dt, true), steps: numberOf(steps, true) };
    const job = await post('/v1/jobs', { simulate: { ...simulate, initial_rate: rateField.hidden ? undefined : initialOf(rate) } });
    location.hash = `#/jobs/${job.id}`;
  };
  return form(start, physics, card('The run',
    h('.fields', {}, wide(field('initial', 'The field at the start', initial, hint)), rateField, field('dt', 'Time step', dt), field('steps', 'Steps', steps)),
    submitButton('Simulate')));
}

export async function simulateView() {
  const { items } = await get('/v1/pdes');
  return [h('h1', {}, 'Simulate an equation'), h('p.muted', {}, 'See what it does from a given start, with no data.'), simulateForm(items)];
}
