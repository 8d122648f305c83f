// The figures behind a fit's verdict.

/** @import { Json } from './types.js' */

import { card, facts, h, table } from './dom.js';
import { count, number, percent } from './format.js';

const SCALES = { pixels: 'the pixels', initial: 'the first states', sensors: 'the sensors', equation: 'the equation', arbitrary: 'nothing: they are arbitrary' };

const sensorTable = (sensors) => table(
  ['Sensor', 'Role', 'Noise', 'Offset', 'Error', 'In band', 'One step ahead', 'Repeating the last'],
  sensors.map((s) => [s.name, s.role, ...[s.noise, s.offset?.estimate, s.error].map((v) => number(v, 3) ?? '–'), percent(s.coverage), number(s.forecast_error, 3), number(s.persistence_error, 3)]),
  'sample');

function refitTable(refits, names) {
  return table(['Without', ...names], refits.map(({ without, parameters }) => [without.join(', '), ...names.map((name) => number(parameters[name]) ?? 'not determined')]), 'sample');
}

function sensorEvidence({ evidence, parameters }) {
  const { holdout, leave_one_out: refits } = evidence;
  return [
    facts([
      ['Held-out error', holdout && `${number(holdout.error, 3)} (${percent(holdout.relative_error)} of their spread)`],
      ['Held-out readings in the 90% band', percent(holdout?.coverage)],
      ['Error against repeating the last reading', evidence.persistence_ratio != null && `${number(evidence.persistence_ratio, 2)} × (below 1 is better)`],
      ['Autocorrelation of the misses', `${evidence.autocorrelation.toFixed(2)} (near 0 fits)`],
    ]),
    evidence.sensors?.length > 0 && sensorTable(evidence.sensors),
    refits?.length > 0 && [h('h3', {}, 'The estimates when a sensor is left out'), refitTable(refits, Object.keys(parameters))],
  ];
}

/** @type {(result: Json) => HTMLElement | null} */
export function evidenceCard(result) {
  const { withheld, noise, camera } = result;
  if (!result.evidence && !result.scale) return null;
  return card('Evidence', result.evidence && sensorEvidence(result), facts([
    ['Camera', camera && `${camera.network ?? camera.view}, with a ${camera.response} response`],
    ['Change in the picture that it cannot explain', percent(camera?.unexplained)],
    ['Forecast error on withheld frames', withheld && `${number(withheld.forecast_error, 3)} over ${count(withheld.frames, 'frame')}`],
    ['Error of repeating the last frame', number(withheld?.repeat_last_frame_error, 3)],
    ['Error of the first states, from video alone', percent(result.field_error)],
    ['Scale and sign are fixed by', SCALES[result.scale]],
    ['Training', result.frames_trained > 0 && `${count(result.steps, 'step')}${result.settled ? ', until it settled' : ''}`],
    ...Object.entries(noise ?? {}).map(([name, level]) => [`Noise: ${name}`, number(level, 3)]),
    ['Elements', result.elements],
    ['Variance kept', result.variance_kept < 0.9995 && percent(result.variance_kept)],
  ]));
}
