// A fit's parameters, and the evidence for trusting them.

import { card, facts, h, notes, table } from './dom.js';
import { count, number, percent, resolved } from './format.js';

const SCALES = { initial: 'the first states', sensors: 'the sensors', equation: 'the equation', arbitrary: 'nothing: they are arbitrary' };

function estimateRow([name, { estimate, lower, upper, determined, note }], equation) {
  const unit = equation?.parameters.find((parameter) => parameter.name === name)?.unit;
  // Plain decimals keep their last zeros, which say how sharp the estimate is.
  const step = (upper - lower) / 10;
  const isPlain = step >= 1e-6 && step < 1 && Math.abs(estimate) >= 1e-3;
  const fine = (value) => (isPlain && Math.abs(value) > step ? value.toFixed(-Math.floor(Math.log10(step))) : resolved(value, step));
  return [
    [h('strong', {}, name), unit && unit !== '1' && h('small', {}, ` ${unit}`)],
    h('span.estimate', {}, fine(estimate)),
    [`${fine(lower)} to ${fine(upper)}`, !determined && h('div', {}, h('span.state.failed', {}, 'not determined')), note && h('div', {}, h('small', {}, note))],
  ];
}

export function parametersCard(parameters, equation) {
  const rows = Object.entries(parameters ?? {}).map((entry) => estimateRow(entry, equation));
  return rows.length > 0 && card('Parameters',
    table(['Name', 'Estimate', '90% interval'], rows), h('small', {}, 'The units assume that your lengths are in metres and your times in seconds.'));
}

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
    notes(evidence.notes),
    sensorTable(evidence.sensors),
    refits?.length > 0 && [h('h3', {}, 'The estimates when a sensor is left out'), refitTable(refits, Object.keys(parameters))],
  ];
}

export function evidenceCard(result) {
  const { withheld, noise } = result;
  if (!result.evidence && !result.scale) return null;
  return card('Evidence', result.evidence && sensorEvidence(result), facts([
    ['Forecast error on withheld frames', withheld && `${number(withheld.forecast_error, 3)} over ${count(withheld.frames, 'frame')}`],
    ['Error of repeating the last frame', number(withheld?.repeat_last_frame_error, 3)],
    ['Error of the first states, from video alone', percent(result.field_error)],
    ['Scale and sign are fixed by', SCALES[result.scale]],
    ['Training', result.frames_trained != null && `${count(result.steps, 'step')}${result.settled ? ', until it settled' : ''}`],
    ...Object.entries(noise ?? {}).map(([name, level]) => [`Noise: ${name}`, number(level, 3)]),
    ['Variance kept', result.variance_kept < 0.9995 && percent(result.variance_kept)],
  ]), notes(result.notes));
}
