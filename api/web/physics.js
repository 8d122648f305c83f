// The form for a job's physics. It is built from /v1/pdes and knows no equation by name, so a plugin shows up by itself.

/** @import { Context, Equation, Json, Part } from './types.js' */

import { aNumber, aText, oneOf, somePairs } from './controls.js';
import { card, h } from './dom.js';
import { domainFields } from './domain.js';
import { field, namedLines, objectFields, optional, wide } from './fields.js';
import { parameterFields } from './parameters.js';
import { termFields } from './terms.js';
import { compact, objectOf } from './values.js';

const SCHEMES = [['', 'automatic'], 'exact', 'crank-nicolson', 'implicit-euler', 'explicit-euler'];
const BASE_UNITS = { x: ['Unit of length', 'm'], t: ['Unit of time', 's'], u: ['Unit of the field', '°C'] };
// The keys that the card's parts read and write by themselves.
const PART_KEYS = ['pde', 'equation', 'params', 'learn', 'maps', 'bounds', 'priors', 'mesh', 'boundary', 'noise', 'units'];

/** Makes the part of the form that belongs to one equation. */
function equationFields(equation, given, canLearn) {
  const terms = equation.formulas && termFields(given.equation ?? equation.formulas);
  const parameters = parameterFields(equation, given, canLearn);
  const element = h('.stack', {}, h('p.formula', {}, equation.equation), terms, parameters);
  return Object.assign(element, { terms, parameters, fieldNames: () => (terms ? terms.fieldNames() : equation.fields) });
}

function unitFields(given = {}) {
  const base = objectFields('physics.units', given);
  const named = somePairs('Unit', 'name, such as k', 'its unit')(objectOf(Object.entries(given).filter(([name]) => !(name in BASE_UNITS))));
  const element = h('.fields', {}, Object.entries(BASE_UNITS).map(([name, [label, example]]) => base.add(name, label, aText(`such as ${example}`))),
    field('physics.units', 'Units of your own constants', named, 'Units label the results and plots. They convert nothing.'));
  return Object.assign(element, { read: () => compact({ ...base.read(), ...named.read() }) });
}

function noiseFields(given, canLearn) {
  const noise = objectFields('physics.noise', given);
  const hints = { process: 'How hard the field is forced at random', length: 'The forcing’s correlation length', observation: 'The sd of one reading' };
  const levels = Object.keys(hints).slice(0, canLearn ? 3 : 2).map((name) => noise.add(name, `Noise: ${name}`, aNumber(canLearn ? 'fitted' : 'default'), hints[name]));
  return Object.assign(h('.fields', { 'data-field': 'physics.noise' }, levels), { read: () => compact(noise.read()) });
}

/**
 * Makes the card from a physics, which read() gives back. refresh() follows context(), and equation() gives the one chosen.
 * More controls can go beside the choice of equation, in its top.
 * @type {(equations: Equation[], options: {given?: Json, canLearn: boolean, context: () => Context}) => Part}
 */
export function physicsCard(equations, { given = {}, canLearn, context }) {
  const select = oneOf([['', 'Choose one'], ...equations.map(({ name, title }) => [name, `${title} (${name})`])])(given.pde);
  const named = (wanted) => equations.find(({ name }) => name === wanted);
  const holder = namedLines((name) => equationFields(named(name), name === given.pde ? given : {}, canLearn), '.stack');
  const [rest, domain, units, noise] = [objectFields('physics', given), domainFields(given, canLearn), unitFields(given.units), noiseFields(given.noise, canLearn)];
  const derived = rest.add('derived', 'Derived quantities', somePairs('Derived', 'name, such as R', 'formula, such as 0.3/k'), 'Each is reported with its interval.');
  derived.hidden = !canLearn;
  const rare = h('.stack', {},
    optional(canLearn ? 'Units and derived quantities' : 'Units', units, h('.fields', {}, derived)),
    optional('Noise and time stepping', noise, h('.fields', {}, rest.add('scheme', 'Scheme', oneOf(SCHEMES)), rest.others(...PART_KEYS))));
  const top = h('.fields', {}, wide(field('physics.pde', 'What governs the field?', select)));
  const element = card('The equation', top, holder, domain, rare);
  element.dataset.field = 'physics';
  const own = () => holder.entries()[0]?.[1];

  const equation = () => named(select.value);
  const refresh = () => {
    holder.show(equation() ? [select.value] : []);
    rare.hidden = !equation();
    const [around, fieldNames] = [context(), own()?.fieldNames()];
    domain.refresh(equation(), fieldNames, around);
    const formulas = [...(own()?.terms?.formulas() ?? []), ...domain.formulas(), ...derived.control.texts()];
    own()?.parameters.refresh({ dimension: domain.dimension(), fieldNames, inputs: around.inputs, formulas, readings: around.formulas });
  };
  const read = () => ({ pde: select.read(), equation: own()?.terms?.read(), ...own()?.parameters.read(), ...domain.read(), units: units.read(), noise: noise.read(), ...rest.read() });
  element.addEventListener('input', refresh);
  refresh();
  return Object.assign(element, { top, select, equation, fieldNames: () => own()?.fieldNames(), refresh, read });
}
