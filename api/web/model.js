// A trained model, and the form that forecasts with it.

/** @import { Earlier, Json, View } from './types.js' */

import { address, get } from './api.js';
import { aNumber, aState, aTick } from './controls.js';
import { card, facts, h, inputLinks, link } from './dom.js';
import { objectFields, optional, wide } from './fields.js';
import { form, keepDraft, savedDraft, startJob, submitButton } from './form.js';
import { date, number } from './format.js';
import { deleteButton, modelTitle } from './lists.js';
import { datasetPicker } from './picker.js';
import { twinButton } from './twin.js';
import { verdictCard } from './verdict.js';

/** A new clip is read as the training's was, but for its window. */
async function readingOf({ spec, info: { width, height } }) {
  const trainedOn = await get(address('datasets', spec.train.dataset)).catch(() => undefined); // it may have been deleted
  if (!trainedOn?.video) return {};
  return { ...trainedOn.meta, window: undefined, size: trainedOn.video.source_width === width ? undefined : [width, height] };
}

/** @type {(model: Json, start: Json, earlier: Earlier | undefined, signal: AbortSignal) => Promise<HTMLElement>} */
export async function forecastForm(model, start, earlier, signal) {
  const spec = objectFields('', savedDraft() ?? start);
  const frames = datasetPicker({ kind: 'video', label: 'The frames seen so far', none: 'None: start from a formula', meta: await readingOf(model) });
  const read = () => ({ model: model.id, ...spec.read() });
  const element = form(() => startJob({ forecast: read() }, earlier, signal), card('Forecast',
    h('.fields', {}, spec.add('dataset', 'The frames seen so far', frames),
      wide(spec.add('initial', 'The field at the start', aState('read from the frames'), 'A formula of x, y and pi, or numbers between commas')),
      spec.add('steps', 'Frames ahead', aNumber('', { required: true })), spec.add('dt', 'Time step', aNumber(number(model.info.dt)))),
    optional('Sensors, and more', h('.fields', {},
      spec.add('sensors', 'Sensor readings', datasetPicker({ kind: 'table', label: 'Sensor readings', none: 'None' }), 'They may hold inputs, future ones too.'),
      spec.add('clip', 'Clip to show', aNumber('0')), spec.add('fill_gaps', 'Missing frames', aTick('Fill them in')), spec.others('model'))),
    submitButton('Forecast')));
  keepDraft(element, read, signal);
  return element;
}

/** @type {View} */
export async function modelView({ id, signal }) {
  const [model, { items: equations }] = await Promise.all([get(address('models', id)), get('/v1/pdes')]);
  const [{ train }, { info }] = [model.spec, model];
  const job = await get(address('jobs', model.job)).catch(() => undefined); // A model outlives its job, and then has only its parameters' notes.
  return [
    h('.row', {}, h('h1', {}, modelTitle(model)), twinButton({ model: id }), deleteButton('models', id)),
    verdictCard(job?.result ?? { parameters: info.parameters }, train, equations),
    card(null, facts([
      ['Made', [date(model.created), job && [', by ', link('jobs', job.id, 'this job')]]], ['Trained on', inputLinks(model)],
      ['Frames', `${info.width} × ${info.height}`], ['Camera', info.camera?.view], ['Network', info.camera?.network ?? train.network], ['Dynamics', train.dynamics],
    ])),
    await forecastForm(model, { dataset: train.dataset, sensors: train.sensors, steps: 60 }, undefined, signal),
  ];
}
