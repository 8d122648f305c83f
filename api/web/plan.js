// The form that asks where a finished fit would gain most from more sensors.

/** @import { Earlier, Job, Json } from './types.js' */

import { aNumber, aTick, oneOf, someJSON } from './controls.js';
import { h } from './dom.js';
import { field, namedLines, objectFields, optional, wide } from './fields.js';
import { form, startJob, submitButton } from './form.js';

/** @type {(fit: Job, given: Json, earlier: Earlier | undefined, signal: AbortSignal) => HTMLElement} */
export function planForm(fit, given, earlier, signal) {
  const spec = objectFields('', { add: 2, ...given });
  const names = [...(fit.result?.evidence?.sensors ?? []).map(({ name }) => name), ...(given.keep ?? [])];
  const kept = namedLines((name) => aTick(name)(given.keep?.includes(name) ?? true), '.row').show(names);
  const keep = () => kept.entries().filter(([, tick]) => tick.read()).map(([name]) => name);
  const read = () => ({ job: fit.id, keep: names.length > 0 ? keep() : given.keep, ...spec.read() });
  return form(() => startJob({ plan: read() }, earlier, signal),
    h('.fields', {}, spec.add('add', 'Sensors to add', aNumber('', { required: true })), wide(spec.add('goal', 'So as to know', oneOf([['', 'the parameters'], ['field', 'the field']])))),
    names.length > 0 && field('keep', 'Keep', kept, 'The new sensors join these, in a repeat of the run.'),
    optional('Where they may go, and what they are like', h('.fields', {},
      wide(spec.add('within', 'Only within', someJSON('[[0, 0.2], [0.5, 1]]'), 'Each is [x0, x1], or [x0, y0, x1, y1].')), spec.add('spacing', 'Least spacing', aNumber('automatic')),
      spec.add('like', 'They are like', oneOf([['', 'the first sensor'], ...new Set(names)])), spec.add('noise', 'Their noise', aNumber('as fitted')), spec.others('job', 'keep'))),
    submitButton('Place the sensors'));
}
