// The part of the physics form that describes the mesh and its boundaries.

/** @import { Context, Json, Part } from './types.js' */

import { boundaryLines } from './boundary.js';
import { aNumber, aTick, oneOf, setOptions, someNumbers } from './controls.js';
import { h } from './dom.js';
import { field, objectFields, optional } from './fields.js';
import { datasetPicker } from './picker.js';

const SHAPES = [['interval', 'An interval', 1], ['rectangle', 'A rectangle', 2], ['dataset', 'A Gmsh mesh', 2]];
const SIDES = { interval: ['left', 'right'], rectangle: ['left', 'right', 'bottom', 'top'] };
const GEOMETRIES = { 1: [['', 'flat'], 'radial', 'spherical'], 2: [['', 'flat'], 'axisymmetric'] };

/**
 * Guesses the domain's x0, y0, x1, y1 and dimension from a video's points or the sensors' positions.
 * @type {(context: Context) => {box?: number[], dimension?: number}}
 */
export function guessDomain({ dataset, sensors }) {
  if (dataset?.video?.extent) return { box: dataset.video.extent, dimension: dataset.video.dim };
  const points = sensors.map(({ position }) => position).filter((position) => position?.length > 0);
  if (points.length === 0) return {};
  const end = (axis, pick) => points.reduce((most, point) => pick(most, point[axis] ?? 0), points[0][axis] ?? 0);
  const box = [end(0, Math.min), end(1, Math.min), end(0, Math.max), end(1, Math.max)];
  return { box: box[0] < box[2] ? box : undefined, dimension: points[0].length };
}

/**
 * Makes the fields from a physics. refresh(equation, fieldNames, context) follows the rest of the form.
 * read() gives mesh and boundary, and dimension() and formulas() what the parameters depend on.
 * @type {(given: Json, canLearn: boolean) => Part}
 */
export function domainFields(given, canLearn) {
  const mesh = objectFields('physics.mesh', { interval: [0, 1], rectangle: [0, 0, 1, 1], ...given.mesh });
  const givenShape = SHAPES.find(([name]) => given.mesh?.[name])?.[0];
  const shape = oneOf(SHAPES)(givenShape);
  const interval = mesh.add('interval', 'Ends', someNumbers('Ends', ['left', 'right']), 'In your own unit of length');
  const rectangle = mesh.add('rectangle', 'Corners', someNumbers('Corners', ['x0', 'y0', 'x1', 'y1']), 'x0, y0, x1, y1');
  const file = mesh.add('dataset', 'Mesh', datasetPicker({ kind: 'mesh', label: 'Mesh', none: 'Choose or upload one' }));
  const geometry = mesh.add('geometry', 'Geometry', oneOf([...GEOMETRIES[1], 'axisymmetric']), 'x is then the radius');
  const grid = [
    mesh.add('elements', 'Elements', aNumber('automatic')), mesh.add('spacing', 'Cells', oneOf([['', 'equal'], ['geometric', 'grow with x']])),
    mesh.add('periodic', 'Periodic', aTick('Opposite ends are joined')),
  ];
  const sides = boundaryLines(given.boundary, canLearn);
  const element = h('.stack', { 'data-field': 'physics.mesh' }, h('h3', {}, 'Domain and boundaries'),
    h('.fields', {}, field('shape', 'Shape', shape), interval, rectangle, file), sides, optional('Geometry and mesh', h('.fields', {}, geometry, grid)));
  // The guesses follow the data until the user has spoken.
  const touched = new Set(givenShape ? [shape, { interval, rectangle }[givenShape]] : []);
  for (const part of [shape, interval, rectangle]) part.addEventListener('input', () => touched.add(part));
  const sideNames = () => {
    if (!file.hidden) return Object.keys(file.control.chosen()?.mesh.boundaries ?? given.boundary ?? {});
    return grid[2].control.read() ? [] : SIDES[shape.value];
  };

  element.dimension = () => (element.hidden ? 0 : SHAPES.find(([name]) => name === shape.value)[2]);
  element.refresh = (equation, fieldNames, context) => {
    element.hidden = !(equation?.dimensions.length > 0);
    if (element.hidden) return;
    const { box, dimension } = guessDomain(context);
    const shapes = SHAPES.filter(([, , d]) => equation.dimensions.includes(d));
    setOptions(shape, shapes, touched.has(shape) ? shape.value : shapes.find(([, , d]) => d === dimension)?.[0]);
    setOptions(geometry.control, GEOMETRIES[element.dimension()]);
    if (box && !touched.has(interval)) interval.control.write([box[0], box[2]]);
    if (box && dimension === 2 && !touched.has(rectangle)) rectangle.control.write(box);
    [interval.hidden, rectangle.hidden, file.hidden] = SHAPES.map(([name]) => name !== shape.value);
    for (const part of grid) part.hidden = !file.hidden;
    sides.refresh(sideNames(), fieldNames, equation, context.sensors);
  };
  element.formulas = () => (element.hidden ? [] : sides.formulas());
  element.read = () => (element.hidden ? {} : { mesh: mesh.read(), boundary: sides.read() });
  return element;
}
