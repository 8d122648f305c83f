// The conditions at a domain's edges.

/** @import { Equation, Json, Part, Sensor } from './types.js' */

import { aFormula, oneOf, setOptions, someJSON } from './controls.js';
import { line, namedLines } from './fields.js';
import { compact, isObject, mergePatch, objectOf } from './values.js';

// The choices that each of an equation's kinds of boundary brings.
const CHOICES = {
  value: [['value', 'fixed value']],
  flux: [['sealed', 'sealed: no flux'], ['flux', 'flux inwards']],
  transfer: [['transfer', 'convective']],
  open: [['open', 'open']],
  sensor: [['sensor', 'driven by a sensor']],
  support: ['clamped', 'pinned', 'free'],
  unknown: [['unknown', 'unknown: infer it']],
};

function choiceOf(condition = {}) {
  if (condition.flux === 0) return 'sealed';
  return condition.support ?? Object.keys(CHOICES).find((kind) => kind in condition) ?? '';
}

/**
 * Finds the sensor that lies furthest towards a side, of those that read the field itself.
 * @type {(side: string, sensors: Sensor[]) => string | undefined}
 */
export function nearestSensor(side, sensors) {
  const [axis, sign] = { right: [0, -1], bottom: [1, 1], top: [1, -1] }[side] ?? [0, 1];
  const distance = ({ position }) => sign * (position?.[axis] ?? 0);
  return sensors.filter(({ quantity = 'value' }) => quantity === 'value').toSorted((a, b) => distance(a) - distance(b))[0]?.name;
}

function conditionLine(side, fieldName, given, canLearn) {
  const name = fieldName ? `${side}, ${fieldName}` : side;
  const label = (what) => ({ 'aria-label': `${name}: ${what}` });
  const [choice, sensor] = ['condition', 'sensor'].map((what) => oneOf([], label(what))());
  const amount = aFormula('number or formula', { required: true, ...label('amount') })(given?.value ?? given?.flux ?? given?.transfer ?? 0);
  const ambient = aFormula('ambient', label('ambient'))(given?.ambient);
  const written = someJSON('{"value": 0}', label('JSON'))(given);
  let [chosen, chosenSensor] = [choiceOf(given), given?.sensor];
  choice.addEventListener('input', () => { chosen = choice.value; });
  sensor.addEventListener('input', () => { chosenSensor = sensor.value; });
  const conditions = {
    '': () => undefined, sealed: () => ({ flux: 0 }), open: () => ({ open: true }), unknown: () => ({ unknown: true }), json: written.read,
    value: () => ({ value: amount.read() }), flux: () => ({ flux: amount.read() }), transfer: () => compact({ transfer: amount.read(), ambient: ambient.read() }),
    sensor: () => ({ sensor: sensor.value || (chosenSensor ?? '') }),
  };
  const conditionOf = (kind) => (conditions[kind] ?? (() => ({ support: kind })))();
  // One that the choices cannot state is kept as it was written.
  const isWritten = mergePatch(given, conditionOf(chosen)) !== undefined;
  if (isWritten) chosen = 'json';

  const refresh = (kinds, sensors) => {
    const offered = kinds.filter((kind) => (kind !== 'sensor' || sensors.length > 0 || chosen === kind) && (kind !== 'unknown' || canLearn));
    const unlisted = canLearn ? 'let the data decide' : (kinds.includes('support') && 'no condition') || 'no flux';
    setOptions(choice, [['', unlisted], ...offered.flatMap((kind) => CHOICES[kind] ?? []), ...(isWritten ? [['json', 'as written']] : [])], chosen);
    [amount.hidden, ambient.hidden, sensor.hidden, written.hidden] = [['value', 'flux', 'transfer'], ['transfer'], ['sensor'], ['json']].map((own) => !own.includes(choice.value));
    if (sensor.hidden) return;
    const names = sensors.map((one) => one.name);
    setOptions(sensor, names, names.includes(chosenSensor) ? chosenSensor : nearestSensor(side, sensors));
  };
  const formulas = () => [amount, ambient].filter((box) => !box.hidden).map((box) => box.value);
  const element = line(['physics.boundary', side, fieldName].filter(Boolean).join('.'), name, null, choice, amount, ambient, sensor, written);
  return Object.assign(element, { side, fieldName, refresh, formulas, read: () => conditionOf(choice.value) });
}

/**
 * Makes a line for each side, or for each field on each side, from a physics' boundary, which read() gives back.
 * refresh(sides, fieldNames, equation, sensors) follows the rest of the form, and formulas() lists what has been typed.
 * @type {(given: Json | undefined, canLearn: boolean) => Part & {refresh: (sides: string[], fieldNames: string[] | undefined, equation: Equation, sensors: Sensor[]) => void}}
 */
export function boundaryLines(given, canLearn) {
  const lines = namedLines((key) => {
    const [side, fieldName] = JSON.parse(key);
    const ofSide = given?.[side];
    const isByField = Object.values(ofSide ?? {}).some(isObject);
    return conditionLine(side, fieldName, isByField ? ofSide[fieldName] : ofSide, canLearn); // one condition holds for every field
  });
  lines.dataset.field = 'physics.boundary';
  const all = () => lines.entries().map(([, one]) => one);
  const refresh = (sides, fieldNames, equation, sensors) => {
    lines.show(sides.flatMap((side) => (fieldNames ?? [null]).map((name) => JSON.stringify([side, name]))));
    for (const one of all()) one.refresh(equation.boundaries, sensors);
  };
  const ofSide = (own) => (own[0].fieldName ? objectOf(own.map((one) => [one.fieldName, one.read()])) : own[0].read());
  const read = () => objectOf([...new Set(all().map(({ side }) => side))].map((side) => [side, ofSide(all().filter((one) => one.side === side))]));
  return Object.assign(lines, { refresh, read, formulas: () => all().flatMap((one) => one.formulas()) });
}
