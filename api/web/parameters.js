// The parameters of a physics: their values, which are learned, and what is known of those.

/** @import { Equation, Json, Part } from './types.js' */

import { aFormula, aTick, someNumbers } from './controls.js';
import { h } from './dom.js';
import { line, namedLines, optional } from './fields.js';
import { isFormula, namesIn, objectOf, unlessEmpty } from './values.js';

const CONSTANT = { description: 'a constant in a formula', required: true, example: 1 };
const QUANTITIES = ['rate', 'acceleration', 'strain', 'flux'];

function parameterLine(name, { unit, description, required, example, default: fallback }, given, canLearn) {
  const isGiven = given.params?.[name] !== undefined;
  const value = aFormula(required ? null : String(fallback), { 'aria-label': name })(isGiven ? given.params[name] : (required || undefined) && example);
  const learn = aTick('Learn', { 'aria-label': `Learn ${name}` })(given.learn?.includes(name) || (!isGiven && required));
  const element = line(`physics.params.${name}`, name, unit && unit !== '1' ? `${description} (${unit})` : description, value, learn);
  // A formula is not learned, but its constants are.
  const isLearned = () => !(learn.hidden = !canLearn || isFormula(value.value)) && learn.input.checked;
  return Object.assign(element, { value, isLearned });
}

function knowledgeLine(name, given) {
  const prior = given.priors?.[name];
  const bounds = someNumbers(name, ['at least', 'at most'], true)(given.bounds?.[name]);
  const belief = someNumbers(name, ['prior mean', 'prior sd'])(prior && [prior.mean, prior.sd]);
  const map = aTick('Map it', { 'aria-label': `Map ${name}` })(given.maps?.includes(name));
  const parts = [['bounds', bounds], ['priors', belief]].map(([key, control]) => h('.part', { 'data-field': `physics.${key}.${name}` }, control));
  const readPrior = () => belief.read() && { mean: belief.read()[0], sd: belief.read()[1] };
  return Object.assign(line(null, name, null, parts, map), { map, bounds: bounds.read, prior: readPrior });
}

/**
 * Makes the lines of one equation's parameters from a physics. read() gives back its params, learn, bounds, priors and maps.
 * refresh({dimension, fieldNames, inputs, formulas, readings}) gives a line to each constant that formulas use. Readings may also name what a sensor measures.
 * @type {(equation: Equation, given: Json, canLearn: boolean) => Part}
 */
export function parameterFields(equation, given, canLearn) {
  const declared = (name) => equation.parameters.find((parameter) => parameter.name === name);
  const lines = namedLines((name) => parameterLine(name, declared(name) ?? CONSTANT, given, canLearn));
  const known = namedLines((name) => knowledgeLine(name, given));
  const knowledge = optional('Bounds, priors and maps', h('.stack', { 'data-field': 'physics.maps' }, known,
    h('small', {}, 'One bound is enough. A prior is a normal belief. A map learns the parameter at every place, as for finding a flaw.')));
  lines.dataset.field = 'physics.params';
  const element = h('.stack', { 'data-field': 'physics.learn' }, h('h3', {}, 'Parameters'), lines,
    h('small', {}, 'Each is a number, or a formula of x, y, t and constants of your own. ', canLearn && 'For one that is learned, a rough guess will do.'), knowledge);

  element.refresh = ({ dimension, fieldNames = [], inputs, formulas, readings }) => {
    const fields = ['u', ...fieldNames, ...(equation.variables ?? [])];
    const measures = [...QUANTITIES, ...fields.flatMap((name) => [`${name}_x`, `${name}_y`, ...QUANTITIES.map((quantity) => `${quantity}_${name}`)])];
    const taken = ['x', 'y', 't', 'pi', ...fields, ...inputs];
    const own = equation.formulas ? [] : equation.parameters.filter(({ planar }) => !planar || dimension === 2).map(({ name }) => name);
    const names = new Set(own);
    const use = (found) => found.filter((name) => !taken.includes(name)).forEach((name) => names.add(name));
    use([...namesIn(formulas), ...namesIn(readings).filter((name) => !measures.includes(name))]);
    for (const name of names) use(namesIn([lines.get(name).value.value])); // a Set's loop reaches what is added to it
    lines.show([...names]);
    known.show([...names].filter((name) => lines.get(name).isLearned()));
    for (const [, { map }] of known.entries()) map.hidden = dimension === 0;
    knowledge.hidden = known.entries().length === 0;
  };
  element.read = () => {
    const byName = (list, read) => objectOf(list.entries().map(([name, one]) => [name, read(one)]));
    const namesOf = (entries) => unlessEmpty(entries.map(([name]) => name));
    return {
      params: byName(lines, ({ value }) => value.read()), learn: namesOf(known.entries()),
      bounds: byName(known, ({ bounds }) => bounds()), priors: byName(known, ({ prior }) => prior()),
      maps: namesOf(known.entries().filter(([, { map }]) => !map.hidden && map.read())),
    };
  };
  return element;
}
