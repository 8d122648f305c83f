// Any job, reopened as the form that made it.

/** @import { View } from './types.js' */

import { address, get } from './api.js';
import { card, h, link } from './dom.js';
import { refitForm } from './fit.js';
import { jobTitle } from './lists.js';
import { forecastForm } from './model.js';
import { planForm } from './plan.js';
import { simulateForm } from './simulate.js';

const FORMS = {
  simulate: simulateForm,
  forecast: async (spec, ...rest) => forecastForm(await get(address('models', spec.model)), spec, ...rest),
  plan: async (spec, ...rest) => card(null, planForm(await get(address('jobs', spec.job)), spec, ...rest)),
};

/** @type {View} */
export async function changeView({ id, signal }) {
  const [job, request] = await Promise.all([get(address('jobs', id)), get(address('jobs', id, 'request'))]);
  const earlier = { id, request };
  const failed = (job.result?.checks ?? []).filter(({ passed }) => !passed).map(({ name, detail }) => `Its ${name} check failed: ${detail}`);
  return [
    h('h1', {}, 'Change and run again'),
    h('p.muted', {}, 'The form is filled from ', link('jobs', id, jobTitle(job)), ', which stays as it is.'),
    [job.error && `It failed: ${job.error}`, ...failed].filter(Boolean).map((text) => h('p.failure', {}, text)),
    await (FORMS[job.kind]?.(request[job.kind], earlier, signal) ?? refitForm(earlier, signal)),
  ];
}
