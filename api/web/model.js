// A trained model, and the form that forecasts with it.

import { address, get, post } from './api.js';
import { card, facts, h, link } from './dom.js';
import { parametersCard } from './evidence.js';
import { checkBox, field, form, initialOf, numberOf, submitButton, textBox, wide } from './form.js';
import { date, number } from './format.js';
import { deleteButton, modelTitle } from './lists.js';
import { datasetPicker } from './picker.js';
import { twinButton } from './twin.js';

function forecastForm(model, trainedOn) {
  const { width, height, dt } = model.info;
  // A new clip is read as the training's was.
  const meta = { crop: trainedOn?.meta.crop, dt: trainedOn?.meta.dt, size: trainedOn && trainedOn.video.source_width !== width ? [width, height] : undefined };
  const frames = datasetPicker({ path: 'dataset', label: 'The frames seen so far', kind: 'video', none: 'None: start from a formula', first: trainedOn, meta });
  const [initial, steps, step, clip] = [textBox('', { placeholder: 'read from the frames' }), textBox('60'), textBox('', { placeholder: number(dt) }), textBox('0')];
  const gaps = checkBox('Fill in missing frames', false);
  const start = async () => {
    const forecast = {
      model: model.id, dataset: frames.chosen()?.id, initial: initialOf(initial),
      steps: numberOf(steps, true), dt: numberOf(step), clip: numberOf(clip), fill_gaps: gaps.input.checked,
    };
    location.hash = `#/jobs/${(await post('/v1/jobs', { forecast })).id}`;
  };
  return form(start, card('Forecast',
    h('.fields', {}, frames, wide(field('initial', 'The field at the start', initial, 'A formula of x, y and pi, or numbers between commas')),
      field('steps', 'Frames ahead', steps), field('dt', 'Time step', step), field('clip', 'Clip to show', clip)),
    gaps, submitButton('Forecast')));
}

export async function modelView({ id }) {
  const [model, { items: equations }] = await Promise.all([get(address('models', id)), get('/v1/pdes')]);
  const { train } = model.spec;
  const trainedOn = await get(address('datasets', train.dataset)).catch(() => undefined); // it may have been deleted
  return [
    h('.row', {}, h('h1', {}, modelTitle(model)), twinButton({ model: id }), deleteButton('models', id)),
    card(null, facts([
      ['Made', [date(model.created), ', by ', link('jobs', model.job, 'this job')]],
      ['Trained on', trainedOn && link('datasets', trainedOn.id, trainedOn.name)],
      ['Frames', `${model.info.width} × ${model.info.height}`], ['Network', train.network], ['Dynamics', train.dynamics],
    ])),
    parametersCard(model.info.parameters, equations.find(({ name }) => name === train.physics.pde)),
    forecastForm(model, trainedOn),
  ];
}
