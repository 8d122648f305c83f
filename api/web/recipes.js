// Specs for the common rigs. Each fills the form from what is known of the data; its note says what is left to the user.

/** @import { Context, Json } from './types.js' */

import { nearestSensor } from './boundary.js';
import { guessDomain } from './domain.js';

const learning = (pde, guesses, rest = {}) => ({ pde, ...rest, params: { ...guesses, ...rest.params }, learn: Object.keys(guesses) });

const rough = (value) => Number(value.toPrecision(1));

const rod = ({ driven, spread, start, end }) => ({
  physics: learning('heat', { diffusivity: spread, loss: rough(1 / (end - start)), ambient: 20 }, { boundary: { left: driven('left') } }),
});

const soil = ({ driven, spread }) => ({ physics: learning('heat', { diffusivity: spread }, { boundary: { left: driven('left'), right: driven('right') } }) });

const wall = ({ left, right, driven, sensors }) => ({
  physics: learning('heat', { k: 1, capacity: 1e6 }, {
    params: { diffusivity: 'k/capacity' }, derived: { R: `${Number((right - left).toPrecision(12))}/k` }, units: { x: 'm', t: 's', k: 'W/(m K)', capacity: 'J/(m³ K)', R: 'm² K/W' },
    mesh: { interval: [left, right] }, boundary: { left: driven('left'), right: driven('right') },
  }),
  reads: Object.fromEntries(sensors.filter(({ quantity }) => quantity === 'flux').map(({ name }) => [name, 'capacity*flux'])),
});

const column = ({ right, end }) => ({
  physics: learning('advection-diffusion', { velocity: rough((2 * right) / Math.abs(end || 1)), diffusivity: rough((0.05 * right * right) / Math.abs(end || 1)) }, {
    params: { inflow: 1 }, derived: { dispersivity: 'diffusivity/velocity' }, mesh: { interval: [0, 2 * right] }, boundary: { left: { flux: 'velocity*inflow' } },
  }),
  start: 0, initial: '0',
});

const radial = (inner, outer) => ({ interval: [inner, outer], geometry: 'radial', spacing: 'geometric' });

const well = ({ right, end }) => ({
  physics: learning('heat', { T: rough((0.1 * right * right) / Math.abs(end || 1)), S: 1e-4 }, {
    params: { diffusivity: 'T/S', Q: 0.01 }, mesh: radial(right / 1000, right * 1000), boundary: { left: { flux: '-Q/(2*pi*x*S)' }, right: { value: 0 } },
  }),
  start: 0, initial: '0',
});

const borehole = ({ sensors: [fluid], inputs: [power = 'power'] }) => ({
  physics: learning('heat', { k: 2, resistance: 0.1 }, {
    params: { diffusivity: 'k/capacity', capacity: 2.3e6, depth: 100, ground: 10, ...(power === 'power' && { power: 5000 }) }, units: { x: 'm', t: 's', k: 'W/(m K)', resistance: 'm K/W' },
    mesh: radial(fluid?.position?.[0] || 0.07, 10), boundary: { left: { flux: `${power}/(2*pi*x*depth*capacity)` }, right: { value: 'ground' } },
  }),
  start: 0, initial: 'ground', reads: fluid && { [fluid.name]: `u + resistance*${power}/depth` },
});

const swing = ({ end, start }) => ({ physics: learning('oscillator', { frequency: rough(5 / (end - start)), damping: rough(0.5 / (end - start)) }) });

const dye = ({ dataset: { video }, end, start }) => ({
  physics: learning('heat', { diffusivity: rough(0.01 / (end - start)) }, { mesh: { rectangle: [0, 0, 1, Number((video.height / video.width).toPrecision(4))] } }),
});

const string = ({ end, start }) => ({
  physics: learning('wave', { speed: rough(5 / (end - start)), damping: rough(0.5 / (end - start)) }, { mesh: { interval: [0, 1] }, boundary: { left: { value: 0 }, right: { value: 0 } } }),
});

const RECIPES = [
  ['table', 'A rod heated at one end', rod, 'The sensor nearest the heater drives the left end. Set ambient near the room’s temperature.'],
  ['table', 'Soil temperatures', soil, 'x is the depth. The top and bottom sensors drive the ends, so at least three are needed.'],
  ['table', 'A wall with flux plates', wall, 'Give x in metres, and mark the plates as reading flux before you choose this. R is the wall’s thermal resistance.'],
  ['table', 'A tracer column', column, 'The inlet is at x = 0, and the tracer starts at t = 0. Set inflow to its concentration.'],
  ['table', 'A pumping test', well, 'x is the distance from the well, and the readings are the change in head. Set Q to the pumping rate. T is the transmissivity, and S the storativity.'],
  ['table', 'A borehole’s thermal response test', borehole, 'Place the fluid’s temperature at the borehole’s radius, in metres. Set the depth, the ground’s temperature and heat capacity, and the power unless it is a logged input.'],
  ['table', 'A ringing structure', swing, 'Say that the sensor reads the variable u.'],
  ['video', 'A pendulum or a spring', swing, 'Nothing needs measuring.'],
  ['video', 'Spreading dye or heat, or a bleached spot', dye, 'Set the corners to the picture’s true width and height.'],
  ['video', 'A vibrating string', string, 'Crop the picture to the string’s fixed ends, and set its length under Ends.'],
];

/**
 * Lists the recipes for a kind of dataset.
 * @type {(kind: string) => {title: string, note: string, spec: (context: Context) => Json}[]}
 */
export const recipesFor = (kind) => RECIPES.filter(([suits]) => suits === kind).map(([, title, make, note]) => ({ title, note, spec: (context) => make(rigOf(context)) }));

function rigOf(context) {
  const { dataset, sensors } = context;
  const [left, , right] = guessDomain(context).box ?? [0, 0, sensors[0]?.position?.[0] || 1];
  const { start, end } = (dataset.table ?? dataset.video).time;
  const driven = (side) => ({ sensor: nearestSensor(side, sensors) ?? '' });
  return { ...context, left, right, start, end: end > start ? end : start + 1, driven, spread: rough((right - left) ** 2 / (end - start || 1)) };
}
