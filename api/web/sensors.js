// The form in which a table's sensors are placed.

/** @import { Json, Part, Sensor } from './types.js' */

import { chart } from './chart.js';
import { aNumber, aText, oneOf, problemAt } from './controls.js';
import { h } from './dom.js';
import { field, line, namedLines, wide } from './fields.js';
import { shortNames } from './format.js';
import { compact, ifReadable, objectOf, unlessEmpty } from './values.js';

const LAYOUTS = [[1, 'along a line'], [2, 'on a plane'], [0, 'reading variables, with no mesh']];
const QUANTITIES = [['', 'value'], ['rate', 'rate or velocity'], 'acceleration', 'strain', 'flux'];

function sensorLine(name, given = {}) {
  const label = (what) => ({ 'aria-label': `${name}: ${what}` });
  const axes = ['x', 'y'].map((axis, i) => aNumber(axis, label(axis))(given.position?.[i]));
  const variable = aText('variable, such as u', label('variable'))(given.variable);
  const quantity = oneOf(QUANTITIES, label('what it reads'))(given.quantity);
  const refresh = (dimension) => {
    axes.forEach((box, i) => { box.hidden = i >= dimension; });
    variable.hidden = dimension > 0 && !(given.position && given.variable);
  };
  const read = () => {
    const boxes = axes.filter((box) => !box.hidden);
    const position = boxes.map((box) => box.read());
    if ((position[0] ?? (boxes.length === 0 ? variable.read() : position[1])) === undefined) return undefined;
    if (position.includes(undefined)) throw problemAt(boxes[position.indexOf(undefined)], 'A sensor on a plane needs both x and y.');
    return compact({ position: unlessEmpty(position), quantity: quantity.read(), variable: variable.hidden ? undefined : variable.read() });
  };
  return Object.assign(line(`meta.sensors.${name}`, name, null, axes, variable, quantity), { refresh, read });
}

function sketchOf(sensors) {
  const placed = sensors.filter(({ position }) => position);
  if (placed.length === 0) return null;
  const flat = placed.every(({ position }) => position.length === 1);
  const [x, y] = [0, 1].map((axis) => placed.map(({ position }) => position[axis] ?? 0));
  return { label: 'Where the sensors are', xLabel: 'x', flat, height: flat ? 100 : 260, series: [{ x, y, names: shortNames(placed.map(({ name }) => name), 14) }] };
}

/**
 * Makes the form from meta.sensors, which read() gives back. offer(names) lists the columns, and placed() gives the sensors filled in so far.
 * @type {(given?: Json) => Part & {placed: () => Sensor[]}}
 */
export function sensorsForm(given = {}) {
  const [first] = Object.values(given);
  const layout = oneOf(LAYOUTS)(first ? first.position?.length ?? 0 : 1);
  const [lines, sketch] = [namedLines((name) => sensorLine(name, Object.hasOwn(given, name) ? given[name] : undefined)), chart()];
  const placed = () => lines.entries().flatMap(([name, { read }]) => [ifReadable(read)].filter(Boolean).map((place) => ({ name, ...place })));
  const refresh = () => {
    for (const [, one] of lines.entries()) one.refresh(layout.read());
    sketch.show(sketchOf(placed()));
  };
  const offer = (names) => {
    lines.show(names);
    refresh();
  };
  const element = h('.stack', { oninput: refresh, 'data-field': 'meta.sensors' },
    h('h3', {}, 'Where are the sensors?'),
    h('.fields', {}, wide(field('layout', 'They are', layout, 'A column that you leave blank is not used.'))), lines, sketch);
  return Object.assign(element, { offer, placed, read: () => objectOf(lines.entries().map(([name, one]) => [name, one.read()])) });
}
