// The fields that say how a file is to be read.

/** @import { Json, Part } from './types.js' */

import { aNumber, aText, aTick, oneOf, someJSON, someNumbers, somePairs, someWords } from './controls.js';
import { fill, h } from './dom.js';
import { newID, objectFields, optional, wide } from './fields.js';
import { compact } from './values.js';

const AUTOMATIC = ['', 'automatic'];
const LONG_COLUMNS = { value: 'Value column', x: 'x column', y: 'y column', sensor: 'Sensor name column' };

/** The API gives a size as a list, of the longer side or of both. */
const aSize = (size) => {
  const box = aText('automatic')(size?.join(' × '));
  const text = box.read;
  return Object.assign(box, { read: () => text()?.split(/\s*[×x,\s]\s*/).map((side) => Number(side) || 0) });
};

/**
 * Makes the fields from a meta, which read() gives back without its sensors. They are in three elements: basic, rare and inputs.
 * suit(isText, columnNames) shows those that suit the file. controls has those that the player and the plots work.
 * @type {(given: Json) => {basic: HTMLElement, rare: HTMLElement, inputs: HTMLElement, controls: {[key: string]: Part}, suit: (isText: boolean, columnNames?: string[]) => void, read: () => Json}}
 */
export function metaFields(given) {
  const [meta, columns, names] = [objectFields('meta', given), objectFields('meta.columns', given.columns), h('datalist', { id: newID() })];
  const aColumn = aText('', { list: names.id });
  const roles = Object.entries({ time: 'Time column', ...LONG_COLUMNS }).map(([key, label]) => [key, columns.add(key, label, aColumn)]);
  const [[, timeColumn], ...long] = roles;

  const window = meta.add('window', 'Times to keep', someNumbers('Times to keep', ['from', 'to'], true), 'One end is enough.');
  const dt = meta.add('dt', 'Time step', aNumber('the file’s own'));
  const crop = meta.add('crop', 'Crop', someNumbers('Crop', ['left', 'top', 'width', 'height']), 'In the picture’s pixels');
  const corners = wide(meta.add('corners', 'Corners', someJSON('[[0,0],[9,0],[9,5],[0,5]]'), 'The domain’s top-left, top-right, bottom-right and bottom-left'));
  const mask = wide(meta.add('mask', 'Masks', someJSON('[[[0,0],[4,0],[0,4]]]'), 'Polygons to ignore'));
  const picture = h('.fields', {}, corners, mask, meta.add('size', 'Size', aSize, 'The longer side'),
    meta.add('channel', 'Channel', oneOf([['', 'all'], [0, 'red, or 0'], [1, 'green, or 1'], [2, 'blue, or 2'], 3])));

  const table = h('.stack', {},
    h('p.muted', {}, 'If each row holds one reading, name its column of values, and that of positions or of sensor names.'),
    h('.fields', { 'data-field': 'meta.columns' }, long.map(([, one]) => one)),
    h('.fields', {}, meta.add('dates', 'Dates', oneOf([AUTOMATIC, ['day-first', 'day first'], ['month-first', 'month first']])),
      meta.add('trust_times', 'Times that go back or repeat', aTick('are right: only sort them'))));
  const frames = wide(meta.add('frames', 'Positions by times', oneOf([['', 'no: it is a table of sensors'], ['rows', 'each row is a frame'], ['columns', 'each column is a frame']])));
  const sheet = meta.add('sheet', 'Sheet', aText('automatic'));
  const numbers = h('.fields', {}, meta.add('decimal', 'Decimal mark', oneOf([AUTOMATIC, 'point', 'comma'])),
    wide(meta.add('missing', 'Marks of a missing reading', someWords('-9999 OVER'))), sheet, frames);
  const logged = meta.add('inputs', 'Inputs', somePairs('Input', 'name, such as power', 'its column', { list: names.id }), 'Formulas may use these columns by name.');
  const inputs = optional('Logged inputs, such as a heater’s power', h('.fields', {}, logged));

  const suit = (isText, columnNames) => {
    const isTable = isText && !frames.control.read();
    for (const part of [timeColumn, table, inputs]) part.hidden = !isTable;
    for (const part of [crop, picture]) part.hidden = isTable;
    for (const part of [frames, sheet]) part.hidden = !isText;
    if (columnNames) fill(names, columnNames.map((value) => h('option', { value })));
  };
  const controls = Object.fromEntries([...Object.entries({ window, crop, corners, mask, inputs: logged }), ...roles].map(([key, one]) => [key, one.control]));
  return {
    basic: h('.fields', {}, window, dt, crop, timeColumn, names), rare: optional('More ways to read it', picture, table, numbers), inputs,
    controls, suit, read: () => ({ ...meta.read(), columns: compact(columns.read()) }),
  };
}
