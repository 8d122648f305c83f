// The last card of a fit: its options, for a video or for tables.

/** @import { Context, Dataset, Json, Part, Sensor } from './types.js' */

import { aFormula, aNumber, aState, aText, aTick, oneOf, someJSON } from './controls.js';
import { card, fill, h } from './dom.js';
import { field, line, namedLines, objectFields, optional, wide } from './fields.js';
import { submitButton } from './form.js';
import { datasetPicker } from './picker.js';
import { compact, ifReadable, objectOf, unlessEmpty } from './values.js';

const AUTOMATIC = ['', 'automatic'];
// The keys of a spec that other cards fill in.
const OTHER_CARDS = ['dataset', 'datasets', 'physics', 'candidates'];
// A table with more sensors than this is a long one, whose sensors are not picked one by one.
const MOST_LISTED = 64;

/** A comparison makes no forecast, holds nothing out and trains no network, so some fields are only for fits. */
function fitCard(onlyForFits, ...children) {
  const label = h('span');
  const element = card('The fit', children, submitButton(label));
  element.suit = (isComparison) => {
    for (const part of onlyForFits) part.hidden = isComparison;
    fill(label, isComparison ? 'Compare the equations' : 'Fit and forecast');
  };
  return element;
}

/**
 * Both cards are made from a spec, whose options read() gives back. refresh(sensors, isComparison) follows the rest of the form,
 * and context() gives what the physics needs of the card.
 * @type {(given: Json, dataset: Dataset) => Part & {context: () => Partial<Context>}}
 */
export function videoOptions(given, dataset) {
  const usual = given.dataset ? {} : { steps: Math.min(Math.max(dataset.video.longest_clip, 20), 120) };
  const [spec, camera, forecast] = [objectFields('', given), objectFields('camera', given.camera), objectFields('forecast', given.forecast ?? usual)];
  const ahead = h('.fields', {}, forecast.add('steps', 'Frames to forecast', aNumber('none')));
  const reads = wide(spec.add('reads', 'It sees', aText('the first field'), 'Of several fields: one of them, or a formula'));
  const table = spec.add('sensors', 'Sensor readings', datasetPicker({ kind: 'table', label: 'Sensor readings', none: 'None' }), 'Taken with the first clip. They fix the field’s scale, and may hold inputs.');
  const network = optional('A neural network, and more', h('p.muted', {}, 'A network, steps or a batch asks for a network in place of a stated camera.'), h('.fields', {},
    spec.add('network', 'Network', oneOf([AUTOMATIC, 'cnn', 'mlp', 'aligned'])),
    spec.add('dynamics', 'Dynamics', oneOf([['', 'the equation'], ['learned', 'learned (baseline)'], ['none', 'none (baseline)']])),
    spec.add('steps', 'Steps', aNumber('automatic')), spec.add('batch', 'Clips a step', aNumber('automatic'))),
  h('.fields', {}, spec.add('seed', 'Seed', aNumber('0')), spec.others(...OTHER_CARDS, 'camera', 'forecast')));
  const element = fitCard([ahead, reads, table, network], ahead,
    optional('Camera and sensors', h('.fields', { 'data-field': 'camera' },
      wide(camera.add('view', 'The field is', oneOf([AUTOMATIC, ['brightness', 'the brightness'], ['outline', 'an outline’s place']]))),
      wide(camera.add('response', 'Response', oneOf([AUTOMATIC, 'learned', ['linear', 'the pixels are the field']]))), reads, table)), network);
  const following = () => compact(forecast.read()) && { ...given.forecast, ...forecast.read() };
  const context = () => {
    const { sensors = [], inputs = [] } = table.control.chosen()?.table ?? {};
    return { sensors, inputs: inputs.map(({ name }) => name), formulas: [reads.control.value] };
  };
  return Object.assign(element, { context, refresh: (_, isComparison) => element.suit(isComparison), read: () => ({ camera: compact(camera.read()), forecast: following(), ...spec.read() }) });
}

/** @type {(given: Json) => Part & {refresh: (sensors: Sensor[], isComparison: boolean) => void}} */
export function tableOptions(given) {
  const spec = objectFields('', given.dataset || given.datasets ? given : { steps: 20, ...given });
  const ahead = h('.fields', {}, spec.add('steps', 'Rows to forecast', aNumber('none')));
  const held = namedLines((name) => aTick(name)(given.holdout?.includes(name)), '.row');
  const holdout = field('holdout', 'Hold out', held, 'These sensors stay out of the fit, to test its predictions.');
  const reads = namedLines((name) => {
    const box = aText('no formula', { 'aria-label': `${name}: formula` })(given.reads?.[name]);
    return Object.assign(line(`reads.${name}`, name, null, box), { box });
  });
  const initial = wide(spec.add('initial', 'The field then', aState('unknown'), 'A formula. With several fields, write u: formula; w: formula'));
  const rate = wide(spec.add('initial_rate', 'Its rate of change', aState('unknown'), 'For waves and vibrations'));
  const series = wide(spec.add('inputs', 'Future inputs', someJSON('{"power": [[900, 1], [950, 0]]}'), 'Pairs of time and value, by name'));
  const element = fitCard([ahead, holdout], ahead, holdout,
    optional('A known start', h('.fields', {}, spec.add('start', 'It began at t =', aFormula('the first row'), 'Or a date and time'), initial, rate)),
    optional('Sensors that read a formula', h('.stack', { 'data-field': 'reads' }, reads,
      h('small', {}, 'Such as gain*u + offset, or capacity*flux. It may use the fields, inputs, rate, acceleration, strain and flux. Its constants can be learned.'))),
    optional('Offsets, and more', h('.fields', {}, spec.add('offsets', 'Sensor offsets', oneOf([['', 'if the data ask'], 'always', 'never'])),
      series, spec.others(...OTHER_CARDS, 'holdout', 'reads'))));

  element.refresh = (sensors, isComparison) => {
    const isNamed = (name) => given.holdout?.includes(name) || given.reads?.[name];
    const names = sensors.map(({ name }) => name).filter((name) => sensors.length <= MOST_LISTED || isNamed(name));
    for (const list of [held, reads]) list.show(names);
    element.suit(isComparison);
    holdout.hidden ||= sensors.length < 2 || names.length === 0;
  };
  element.context = () => ({
    formulas: [...initial.control.formulas(), ...rate.control.formulas(), ...reads.entries().map(([, { box }]) => box.value)],
    inputs: Object.keys(ifReadable(series.control.read) ?? {}),
  });
  element.read = () => ({
    holdout: holdout.hidden ? undefined : unlessEmpty(held.entries().filter(([, tick]) => tick.read()).map(([name]) => name)),
    reads: objectOf(reads.entries().map(([name, { box }]) => [name, box.read()])), ...spec.read(),
  });
  return element;
}
