// The form in which a table's sensors are placed.

import { chart } from './chart.js';
import { fill, h } from './dom.js';
import { choice, compact, field, isNumber, line, numberOf, textBox, textOf, wide } from './form.js';

const LAYOUTS = [['1', 'along a line'], ['2', 'on a plane'], ['0', 'reading variables, with no mesh']];

function sensorLine({ name, unit }) {
  const box = (what) => textBox('', { placeholder: what, 'aria-label': `${name}: ${what}` });
  const [x, y, variable] = [box('x'), box('y'), box('variable')];
  const quantity = choice([['value', 'value'], ['rate', 'rate or velocity'], 'strain'], 'value', { 'aria-label': `${name}: what it reads` });
  return { name, x, y, variable, quantity, element: line(`meta.sensors.${name}`, name, unit, x, y, variable, quantity) };
}

export function sensorSketch(sensors) {
  const placed = sensors.filter(({ position }) => position?.length > 0);
  if (placed.length === 0) return null;
  const flat = placed.every(({ position }) => position.length === 1);
  const [x, y] = [0, 1].map((axis) => placed.map(({ position }) => position[axis] ?? 0));
  return { label: 'Where the sensors are', xLabel: 'x', flat, height: flat ? 100 : 260, series: [{ x, y, names: placed.map(({ name }) => name) }] };
}

/** Makes the form. offer(sensors) lists columns, placed() gives those filled in so far, and read() gives meta.sensors. */
export function sensorsForm() {
  const lines = new Map();
  const [list, sketch] = [h('.lines'), chart()];
  const layout = choice(LAYOUTS, '1');
  const axesOf = (entry) => [entry.x, entry.y].slice(0, Number(layout.value));
  const used = () => [...lines.values()].filter((entry) => entry.element.parentNode && textOf(layout.value === '0' ? entry.variable : entry.x));
  const placed = () => used().filter((entry) => axesOf(entry).every((input) => isNumber(input.value.trim())))
    .map((entry) => ({ name: entry.name, position: axesOf(entry).map((input) => Number(input.value)) }));
  const refresh = () => {
    for (const { x, y, variable } of lines.values()) [x.hidden, y.hidden, variable.hidden] = [layout.value === '0', layout.value !== '2', layout.value !== '0'];
    sketch.show(sensorSketch(placed()));
  };
  const offer = (sensors) => {
    for (const sensor of sensors) if (!lines.has(sensor.name)) lines.set(sensor.name, sensorLine(sensor));
    fill(list, sensors.map(({ name }) => lines.get(name).element));
    refresh();
  };
  const read = () => compact(Object.fromEntries(used().map((entry) => {
    const place = layout.value === '0' ? { variable: textOf(entry.variable) } : { position: axesOf(entry).map((input) => numberOf(input, true)) };
    return [entry.name, { ...place, quantity: entry.quantity.value }];
  })));
  const element = h('.stack', { oninput: refresh, 'data-field': 'meta.sensors' },
    h('h3', {}, 'Where are the sensors?'),
    h('.fields', {}, wide(field('layout', 'They are', layout, 'A column that you leave blank is not used.'))), list, sketch);
  return Object.assign(element, { offer, placed, read });
}
