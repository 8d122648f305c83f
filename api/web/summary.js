// What the server understood of a file.

/** @import { Content, Dataset } from './types.js' */

import { facts, notes, table } from './dom.js';
import { count, number, resolved } from './format.js';

function timing({ start, end, step, longest_step: longest, even, origin }) {
  return [
    ['Times', `${resolved(start, step)} to ${resolved(end, step)}`],
    ['Step', even ? number(step) : `${number(step)}, uneven (up to ${number(longest)})`],
    ['Seconds since', origin],
  ];
}

function videoFacts(video) {
  const look = video.binary ? 'black and white' : { 1: 'grey', 3: 'colour' }[video.channels];
  return [
    ['Frames', `${video.frames.toLocaleString('en')} in ${count(video.clips, 'clip')}`],
    ['Picture', [`${video.width} × ${video.height}`, look, video.depth !== '8-bit' && video.depth].filter(Boolean).join(', ')],
    ...timing(video.time),
    ['First state', video.initial && `given at ${count(video.points, 'point')}`],
  ];
}

const tableFacts = (t) => [
  ['Rows', t.rows.toLocaleString('en')], ['Sensors', t.sensors.length], ['Missing cells', t.missing.toLocaleString('en')], ...timing(t.time),
  ['Time column', t.time_column], ['Separator', `${t.separator}, with a decimal ${t.decimal_comma ? 'comma' : 'point'}`],
];

const meshFacts = ({ points, triangles, boundaries, extent: [x0, y0, x1, y1] }) => [
  ['Points', points.toLocaleString('en')], ['Triangles', triangles.toLocaleString('en')],
  ['Extent', `x from ${number(x0)} to ${number(x1)}, y from ${number(y0)} to ${number(y1)}`],
  ['Boundaries', Object.keys(boundaries).join(', ') || 'none are named'],
];

/** @type {(dataset: Dataset) => Content} */
export function summary(dataset) {
  const pairs = (dataset.video && videoFacts(dataset.video)) || (dataset.table && tableFacts(dataset.table)) || meshFacts(dataset.mesh);
  // A long table is offered with a button, in place of its note.
  return [facts(pairs), notes(dataset.notes?.filter((note) => !note.includes('looks_long'))), dataset.table && table(dataset.table.columns, dataset.table.head.slice(0, 5), 'sample')];
}

/** @type {(dataset: Dataset) => string} */
export function oneLine({ video, table: readings, mesh, more_sensors: more = 0 }) {
  if (video) return `video: ${count(video.clips, 'clip')}, ${count(video.frames, 'frame')} of ${video.width} × ${video.height}`;
  if (readings) return `table: ${count(readings.sensors.length + more, 'sensor')}, ${count(readings.rows, 'row')}`;
  return `mesh: ${count(mesh.triangles, 'triangle')}`;
}
