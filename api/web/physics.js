// The form for a job's physics. It is built from /v1/pdes and knows no equation by name, so a plugin shows up by itself.

import { Problem } from './api.js';
import { card, fill, h, more } from './dom.js';
import { domainFields } from './domain.js';
import { checkBox, choice, compact, field, isNumber, line, numberOf, textBox, textOf, wide } from './form.js';
import { number } from './format.js';

const TERMS = ['diffusion', 'advection', 'advection_y', 'reaction', 'source'];
const SCHEMES = [['', 'automatic'], 'exact', 'crank-nicolson', 'implicit-euler', 'explicit-euler'];

/** Lists the names in formulas that are neither functions nor built in. */
function constantsIn(formulas) {
  const names = formulas.flatMap((formula) => formula.match(/(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()/g) ?? []);
  return [...new Set(names)].filter((name) => !['x', 'y', 'u', 'pi'].includes(name));
}

function parameterLine({ name, unit, description, required, example, default: fallback }, canLearn) {
  const value = textBox(required ? number(example) : '', { placeholder: required ? null : fallback, 'aria-label': name });
  const learn = checkBox('Learn', canLearn && required, { 'aria-label': `Learn ${name}` });
  const bounds = ['at least', 'at most'].map((side) => textBox('', { placeholder: side, 'aria-label': `${name}: ${side}` }));
  const element = line(`physics.params.${name}`, name, unit && unit !== '1' ? `${description}, in ${unit}` : description, value, canLearn && [learn, bounds]);
  const refresh = () => bounds.forEach((bound) => { bound.hidden = !learn.input.checked; });
  element.addEventListener('input', refresh);
  refresh();
  const read = () => ({
    name,
    value: isNumber(value.value.trim()) ? Number(value.value) : textOf(value),
    learned: learn.input.checked,
    bounds: learn.input.checked && bounds.some(textOf) ? bounds.map((bound) => numberOf(bound, true)) : undefined,
  });
  return Object.assign(element, { read, formula: () => value.value });
}

/** Makes one equation's fields. A formula's constants get lines of their own as they are typed. */
function equationFields(equation, canLearn) {
  const terms = equation.formulas ? TERMS.map((term) => [term, textBox(equation.formulas[term], { placeholder: '0' })]) : [];
  const [list, lines] = [h('.lines', { 'data-field': 'physics.params' }), new Map()];
  const lineOf = (parameter) => lines.set(parameter.name, lines.get(parameter.name) ?? parameterLine(parameter, canLearn)).get(parameter.name);
  const element = h('.stack', {},
    h('p.formula', {}, equation.equation),
    terms.length > 0 && h('.fields', { 'data-field': 'physics.equation' }, terms.map(([term, input]) => wide(field(`physics.equation.${term}`, term, input)))),
    h('.stack', { 'data-field': 'physics.learn' }, h('h3', {}, 'Parameters'), list,
      h('small', {}, 'Each is a number, or a formula of x and y. ', canLearn && 'For one that is learned, a rough guess will do.')));
  let shown = [];
  element.refresh = (dimension) => {
    const own = equation.formulas ? [] : equation.parameters.filter(({ planar }) => !planar || dimension === 2);
    const formulas = [...terms.map(([, input]) => input.value), ...own.map((parameter) => lineOf(parameter).formula())];
    const constants = constantsIn(formulas).filter((name) => !own.some((parameter) => parameter.name === name))
      .map((name) => equation.parameters.find((p) => p.name === name) ?? { name, description: 'a constant in a formula', required: true, example: 1 });
    const wanted = [...own, ...constants].map(lineOf);
    // Moving the line that is being typed in would lose the focus.
    for (const old of shown) if (!wanted.includes(old)) old.remove();
    wanted.forEach((next, i) => list.children[i] !== next && list.insertBefore(next, list.children[i] ?? null));
    shown = wanted;
  };
  element.read = () => {
    const all = shown.map((entry) => entry.read());
    const byName = (key) => compact(Object.fromEntries(all.map((entry) => [entry.name, entry[key]])));
    return {
      equation: compact(Object.fromEntries(terms.map(([term, input]) => [term, textOf(input)]))),
      params: byName('value'), bounds: byName('bounds'), learn: canLearn ? all.filter(({ learned }) => learned).map(({ name }) => name) : undefined,
    };
  };
  return element;
}

function noiseFields(canLearn) {
  const hints = { process: 'How hard the field is forced at random', length: 'The forcing’s correlation length', observation: 'The sd of one reading' };
  const levels = Object.keys(hints).slice(0, canLearn ? 3 : 2).map((name) => [name, textBox('', { placeholder: canLearn ? 'fitted' : 'default' })]);
  const scheme = choice(SCHEMES);
  const element = more('Noise and time stepping', h('.fields', { 'data-field': 'physics.noise' },
    levels.map(([name, input]) => field(`physics.noise.${name}`, `Noise: ${name}`, input, hints[name])), field('physics.scheme', 'Scheme', scheme)));
  const read = () => ({ noise: compact(Object.fromEntries(levels.map(([name, input]) => [name, numberOf(input)]))), scheme: textOf(scheme) });
  return Object.assign(element, { read });
}

/** Makes the card. context() gives {dataset, sensors}; refresh() follows it, and read() gives the spec's physics. */
export function physicsCard(equations, { canLearn, mesh, context = () => ({ sensors: [] }) }) {
  const select = choice([['', 'Choose one'], ...equations.map(({ name, title }) => [name, `${title} (${name})`])]);
  const [holder, domain, noise, built] = [h('.stack'), domainFields(mesh), noiseFields(canLearn), new Map()];
  const element = card('The equation', field('physics.pde', 'What governs the field?', select), holder, domain, noise);
  element.dataset.field = 'physics';
  element.equation = () => equations.find(({ name }) => name === select.value);
  element.refresh = () => {
    const equation = element.equation();
    if (equation && !built.has(equation)) built.set(equation, equationFields(equation, canLearn));
    if (holder.firstChild !== built.get(equation)) fill(holder, built.get(equation));
    noise.hidden = !equation;
    domain.refresh(equation, context());
    built.get(equation)?.refresh(domain.dimension());
  };
  element.read = () => {
    if (!element.equation()) throw new Problem({ field: 'physics.pde', detail: 'Choose an equation.' });
    return { pde: select.value, ...built.get(element.equation()).read(), ...domain.read(), ...noise.read() };
  };
  element.addEventListener('input', element.refresh);
  element.refresh();
  return element;
}
