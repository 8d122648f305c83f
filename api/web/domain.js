// The part of the physics form that describes the mesh and its boundaries.

import { fill, h } from './dom.js';
import { checkBox, choice, compact, field, line, numberOf, numbersField, setOptions, textBox, wide } from './form.js';
import { datasetPicker } from './picker.js';

const SHAPES = [['interval', 'An interval', 1], ['rectangle', 'A rectangle', 2], ['dataset', 'A Gmsh mesh', 2]];
const SIDES = { interval: ['left', 'right'], rectangle: ['left', 'right', 'bottom', 'top'] };
const CONDITIONS = {
  value: [['value', 'fixed value']],
  flux: [['flux', 'flux inwards']],
  open: [['open', 'open']],
  sensor: [['sensor', 'driven by a sensor']],
  support: ['clamped', 'pinned', 'free'],
};

function boundaryLine(name) {
  const condition = choice([], '', { 'aria-label': `${name}: condition` });
  const amount = textBox('0', { 'aria-label': `${name}: amount` });
  const sensor = choice([], '', { 'aria-label': `${name}: sensor` });
  const refresh = (kinds, sensors) => {
    const offered = kinds.filter((kind) => kind !== 'sensor' || sensors.length > 0).flatMap((kind) => CONDITIONS[kind] ?? []);
    setOptions(condition, [['', kinds.includes('support') ? 'no condition' : 'no flux'], ...offered]);
    setOptions(sensor, sensors.map((s) => s.name));
    amount.hidden = condition.value !== 'value' && condition.value !== 'flux';
    sensor.hidden = condition.value !== 'sensor';
  };
  const read = () => {
    const kind = condition.value;
    if (!amount.hidden) return { [kind]: numberOf(amount, true) };
    if (kind === 'sensor') return { sensor: sensor.value };
    return kind === 'open' ? { open: true } : compact({ support: kind || undefined });
  };
  return Object.assign(line(`physics.boundary.${name}`, name, null, condition, amount, sensor), { refresh, read });
}

/** Guesses the domain's x0, y0, x1, y1 and dimension from a video's points or the sensors' positions. */
function guess({ dataset, sensors }) {
  if (dataset?.video?.extent) return { box: dataset.video.extent, dimension: dataset.video.dim };
  const points = sensors.map(({ position }) => position).filter((position) => position?.length > 0);
  if (points.length < 2) return {};
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis] ?? 0));
  return { box: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)], dimension: points[0].length };
}

/** Makes the fields. refresh(equation, {dataset, sensors}) follows the rest of the form, and read() gives mesh and boundary. */
export function domainFields(mesh) {
  const shape = choice(SHAPES, mesh ? 'dataset' : 'interval');
  const interval = numbersField('physics.mesh.interval', 'Ends', ['left', 'right'], [0, 1], 'In your own unit of length');
  const rectangle = numbersField('physics.mesh.rectangle', 'Corners', ['x0', 'y0', 'x1', 'y1'], [0, 0, 1, 1], 'x0, y0, x1, y1');
  const file = datasetPicker({ path: 'physics.mesh.dataset', label: 'Mesh', kind: 'mesh', none: 'Choose or upload one', first: mesh });
  const elements = textBox('32');
  const periodic = checkBox('Opposite ends are joined', false);
  const grid = [field('physics.mesh.elements', 'Elements', elements), wide(h('.field', { 'data-field': 'physics.mesh.periodic' }, h('span', {}, 'Periodic'), periodic))];
  const [sides, lines] = [h('.lines', { 'data-field': 'physics.boundary' }), new Map()];
  const fields = h('.fields', {}, field('shape', 'Shape', shape), interval, rectangle, file, grid);
  const element = h('.stack', { 'data-field': 'physics.mesh' }, h('h3', {}, 'Domain and boundaries'), fields, sides);
  // The guesses follow the data until the user has spoken.
  const touched = new Set(mesh ? [shape] : []);
  for (const part of [shape, interval, rectangle]) part.addEventListener('input', () => touched.add(part));
  let names = [];

  element.refresh = (equation, context) => {
    element.hidden = !(equation?.dimensions.length > 0);
    if (element.hidden) return;
    const { box, dimension } = guess(context);
    const shapes = SHAPES.filter(([, , d]) => equation.dimensions.includes(d));
    setOptions(shape, shapes, touched.has(shape) ? shape.value : shapes.find(([, , d]) => d === dimension)?.[0]);
    if (box && !touched.has(interval)) interval.write([box[0], box[2]]);
    if (dimension === 2 && !touched.has(rectangle)) rectangle.write(box);
    [interval.hidden, rectangle.hidden, file.hidden] = SHAPES.map(([name]) => name !== shape.value);
    for (const part of grid) part.hidden = !file.hidden;
    const wanted = file.hidden ? SIDES[shape.value].filter(() => !periodic.input.checked) : Object.keys(file.chosen()?.mesh.boundaries ?? {});
    for (const name of wanted) lines.set(name, lines.get(name) ?? boundaryLine(name)).get(name).refresh(equation.boundaries, context.sensors);
    if (JSON.stringify(wanted) !== JSON.stringify(names)) fill(sides, (names = wanted).map((name) => lines.get(name)));
  };
  element.dimension = () => (element.hidden ? 0 : SHAPES.find(([name]) => name === shape.value)[2]);
  element.read = () => {
    if (element.hidden) return {};
    const made = () => ({ [shape.value]: (interval.hidden ? rectangle : interval).read(), elements: numberOf(elements), periodic: periodic.input.checked });
    return { mesh: file.hidden ? made() : { dataset: file.chosen()?.id }, boundary: compact(Object.fromEntries(names.map((name) => [name, lines.get(name).read()]))) };
  };
  return element;
}
