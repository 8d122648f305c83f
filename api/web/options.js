// The last card of a fit: its options. Each has start(dataset, physics), which submits the job.

import { post } from './api.js';
import { card, fill, h, more } from './dom.js';
import { checkBox, choice, field, numberOf, submitButton, textBox, textOf } from './form.js';
import { planForecast } from './job.js';
import { datasetPicker } from './picker.js';

const automatic = () => textBox('', { placeholder: 'automatic' });

export function trainCard(dataset) {
  const ahead = textBox(Math.min(Math.max(dataset.video.longest_clip, 20), 120));
  const network = choice([['', 'automatic'], 'cnn', 'mlp', 'aligned']);
  const dynamics = choice([['', 'the equation'], ['learned', 'learned (baseline)'], ['none', 'none (baseline)']]);
  const [steps, batch, seed] = [automatic(), automatic(), textBox('0')];
  const sensors = datasetPicker({ path: 'sensors', label: 'Sensor readings', kind: 'table', none: 'None', hint: 'Taken with the first clip, they fix the field’s scale.' });
  const element = card('The fit',
    h('.fields', {}, field('ahead', 'Frames to forecast', ahead)),
    more('Training', h('.fields', {}, field('network', 'Network', network), field('dynamics', 'Dynamics', dynamics),
      field('steps', 'Steps', steps), field('batch', 'Clips a step', batch), field('seed', 'Seed', seed), sensors)),
    submitButton('Fit and forecast'));
  element.start = async ({ id }, physics) => {
    const frames = numberOf(ahead) ?? 0;
    const job = await post('/v1/jobs', {
      train: {
        dataset: id, physics, sensors: sensors.chosen()?.id,
        network: textOf(network), dynamics: textOf(dynamics), steps: numberOf(steps), batch: numberOf(batch), seed: numberOf(seed),
      },
    });
    planForecast(job, frames);
    return job;
  };
  return element;
}

export function assimilateCard(sensors) {
  const steps = textBox('20');
  const offsets = choice([['auto', 'if the data ask'], 'always', 'never']);
  const [held, boxes] = [h('.row'), new Map()];
  const element = card('The fit',
    h('.fields', {}, field('steps', 'Rows to forecast', steps), field('offsets', 'Sensor offsets', offsets)),
    h('.field', { 'data-field': 'holdout' }, h('span', {}, 'Hold out'), held, h('small', {}, 'These sensors stay out of the fit, to test its predictions.')),
    submitButton('Fit and forecast'));
  let names = [];
  element.refresh = () => {
    const now = sensors().map(({ name }) => name);
    for (const name of now) boxes.set(name, boxes.get(name) ?? checkBox(name, false));
    if (JSON.stringify(now) !== JSON.stringify(names)) fill(held, (names = now).map((name) => boxes.get(name)));
    held.parentNode.hidden = names.length < 2;
  };
  element.start = ({ id }, physics) => post('/v1/jobs', {
    assimilate: { dataset: id, physics, steps: numberOf(steps), offsets: offsets.value, holdout: names.filter((name) => boxes.get(name).input.checked) },
  });
  element.refresh();
  return element;
}
