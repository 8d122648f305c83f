// A fit's verdict: its numbers, with every doubt about them beside them.

/** @import { Content, Equation, Json } from './types.js' */

import { card, facts, h, more, notes, table } from './dom.js';
import { count, number, percent, resolved, withUnit } from './format.js';

const failedChecks = ({ checks }) => (checks ?? []).filter(({ passed }) => !passed);
const estimatesOf = ({ parameters, derived }) => Object.entries({ ...parameters, ...derived });
const doubt = (text) => h('span.state.failed', {}, text);
const place = (at) => [at].flat().map((value, i) => `${'xy'[i]} = ${number(value)}`).join(', ');

/** Gives the function that writes an estimate's numbers. Plain decimals keep their last zeros, which say how sharp it is. */
function writerFor({ estimate, value = estimate, lower, upper }) {
  const step = (upper - lower) / 10;
  const isPlain = step >= 1e-6 && step < 1 && Math.abs(value) >= 1e-3;
  return (one) => (isPlain && Math.abs(one) > step ? one.toFixed(-Math.floor(Math.log10(step))) : resolved(one, step));
}

const interval = (estimate) => [estimate.lower, estimate.upper].map(writerFor(estimate)).join(' to ');

function estimateRow(name, found, unit, fit) {
  const value = writerFor(found)(found.estimate);
  // A failed check's detail is shown once, below.
  const note = failedChecks(fit).reduce((text, { detail }) => text.replace(`: ${detail}`, ''), found.note ?? '');
  const remark = note && h('div', {}, h('small', {}, note));
  if (found.determined === false) return [h('strong', {}, name), doubt('not determined'), [h('span.muted', {}, `The best fit is ${withUnit(value, unit)}, in ${interval(found)}.`), remark]];
  const before = fit.before?.[name];
  return [h('strong', {}, name), [h('span.estimate', {}, value), unit && ` ${unit}`], [interval(found), before && ` to expect, against ${interval(before)} before`, remark]];
}

/** Shows one fit's estimates and checks. Where no unit is named, the equation's own is given with its condition. */
function findings(fit, physics, equations) {
  const declared = physics?.equation ? [] : equations.find(({ name }) => name === physics?.pde)?.parameters ?? [];
  const units = fit.units ?? physics?.units;
  const assumed = units ? [] : declared.filter(({ name, unit }) => fit.parameters?.[name] && unit && unit !== '1');
  const rows = estimatesOf(fit).map(([name, found]) => estimateRow(name, found, units?.[name], fit));
  const passed = (fit.checks ?? []).filter((check) => check.passed);
  return [
    rows.length > 0 && table(['Name', 'Estimate', '90% interval'], rows, 'estimates'),
    failedChecks(fit).map(({ name, detail }) => h('p.failure', {}, h('strong', {}, `The ${name} check failed: `), detail)),
    assumed.length > 0 && h('small', {}, `If your lengths are in metres and your times in seconds, ${assumed.map(({ name, unit }) => `${name} is in ${unit}`).join(', and ')}.`),
    passed.length > 0 && more(`${count(passed.length, 'check')} passed`, h('ul', {}, passed.map(({ name, detail }) => h('li', {}, h('strong', {}, name), `: ${detail}`)))),
  ];
}

function asideText({ sensor, clip, count: n, from, to, region, reason }, unit) {
  const what = sensor ? `${count(n, 'reading')} of “${sensor}”` : `${region ? 'part of ' : ''}${count(n, 'frame')}`;
  const when = from === to ? `at t = ${number(from, 10)}` : `from t = ${number(from, 10)} to ${number(to, 10)}`;
  return `Set aside: ${what}${clip ? ` in clip ${clip}` : ''}, ${withUnit(when, unit)}: ${reason}`;
}

const edgeText = ([name, state]) =>
  `The edge “${name}” was not stated, and was taken to ${state === 'unknown' ? 'be unknown: its history was inferred' : 'have no flux, as the data agree'}.`;

function mapFindings([name, { uniform, determined, min, max, note, flaws }], unit) {
  const found = uniform ? 'is uniform, as far as the data show' : `varies from ${number(min)} to ${withUnit(number(max), unit)}`;
  return [
    h('p', {}, 'The map of ', h('strong', {}, name), ' ', determined ? found : doubt('is not determined'), note && `: ${note}`),
    flaws?.length > 0 && table(['It differs at', 'Value', '90% interval'], flaws.map((flaw) => [place(flaw.at), withUnit(number(flaw.value), unit), interval(flaw)])),
  ];
}

function candidateFindings(one, physics, equations) {
  return h('.candidate.stack.tight', {}, h('h3', {}, one.name),
    facts([['Probability', one.probability < 0.001 ? 'below 0.1%' : percent(one.probability)], ['Log evidence', one.log_evidence.toFixed(1)], ['Long-forecast score (lower is better)', number(one.forecast_score, 3)]]),
    findings(one, physics, equations),
    Object.entries(one.priors ?? {}).map(([name, prior]) => h('small', {}, `The prior of ${name}: ${prior}`)));
}

const ranking = ({ ranking: candidates = [], verdict, failed }, spec, equations) => [
  verdict && h('p', {}, h('strong', {}, verdict)),
  candidates.map((one) => candidateFindings(one, spec.candidates?.[one.name], equations)),
  failed?.map(({ name, reason }) => h('p.failure', {}, h('strong', {}, `${name} could not be fitted: `), reason)),
];

const plannedSensors = ({ positions, field_sd: sd, field_sd_before: before }, units) => [
  h('p', {}, 'Put the sensors at ', h('strong', {}, positions.map((at) => withUnit(place(at), units.x)).join('; ')), '.'),
  h('p.muted', {}, `The field’s standard deviation should go from ${number(before, 2)} to ${withUnit(number(sd, 2), units.u)}.`),
];

/**
 * Shows the result of any kind of job, or a model's or twin's parameters. The spec is the kind's own, and has the units.
 * @type {(result: Json, spec: Json, equations: Equation[]) => HTMLElement | false}
 */
export function verdictCard(result, spec, equations) {
  const units = result.units ?? spec.physics?.units ?? {};
  const remarks = [
    ...((result.ranking?.[0] ?? result).set_aside ?? []).map((aside) => asideText(aside, units.t)),
    ...(result.notes ?? result.evidence?.notes ?? []), ...Object.entries(result.edges ?? {}).map(edgeText),
  ];
  const element = card('Verdict',
    ranking(result, spec, equations),
    result.positions && plannedSensors(result, units),
    findings(result, spec.physics, equations), Object.entries(result.maps ?? {}).map((entry) => mapFindings(entry, units[entry[0]])), notes(remarks));
  return element.children.length > 1 && element;
}

/**
 * The verdict in a line, for a list. It gives no number that is not determined.
 * @type {(result: Json | null, units?: Json) => Content}
 */
export function briefVerdict(result, units) {
  if (!result) return null;
  if (result.positions) return result.positions.map(place).join('; ');
  const failed = failedChecks(result).length;
  const maps = Object.entries(result.maps ?? {}).filter(([, { uniform }]) => !uniform).map(([name]) => h('span.state', {}, `${name} is not uniform`));
  const estimates = estimatesOf(result).map(([name, { estimate, determined }]) =>
    (determined ? h('span', {}, `${name} ${withUnit(number(estimate), units?.[name])}`) : doubt(`${name} not determined`)));
  return h('.brief', {}, result.verdict && h('span', {}, result.verdict), estimates, maps,
    failed > 0 && doubt(`${count(failed, 'check')} failed`), result.set_aside?.length > 0 && h('span.state', {}, 'some data set aside'));
}
