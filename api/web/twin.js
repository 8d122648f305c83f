// A live twin: its field now or later, and a form that feeds it.

/** @import { Json, View } from './types.js' */

import { address, get, post, remove, upload } from './api.js';
import { BAND, chart, extend, NO_RANGE } from './chart.js';
import { colourMap } from './colourmap.js';
import { aFormula, aNumber, aText, oneOf, problemAt } from './controls.js';
import { alert, card, facts, fill, h, inputLinks, link, notes, table } from './dom.js';
import { field, objectFields, wide } from './fields.js';
import { curlBox } from './files.js';
import { actionButton, form, submitButton } from './form.js';
import { count, date, labelled, number, withUnit } from './format.js';
import { deleteButton, twinTitle } from './lists.js';
import { compact } from './values.js';
import { verdictCard } from './verdict.js';

const POLL = 2000;

/** @type {(source: Json) => HTMLElement} */
export const twinButton = (source) => actionButton('Start a live twin', async () => {
  location.hash = `#/twins/${(await post('/v1/twins', source)).id}`;
});

function statePicture({ x, y, triangles, variables, mean, sd }, isForecast, units) {
  if (variables) return table(['Variable', 'Mean', '90% band'], variables.map((name, i) => [name, number(mean[i]), `± ${number(BAND * sd[i], 2)}`]));
  if (!triangles) return chart().show({ label: 'The field and its 90% band', xLabel: labelled('x', units.x), series: [{ x, y: mean, sd, colour: isForecast ? 'orange' : 'blue' }] });
  const [points, corners] = [Float64Array.from(x.flatMap((_, i) => [x[i], y[i]])), Int32Array.from(triangles.flat())];
  return h('.columns', {}, [[labelled('Field', units.u), mean], ['Standard deviation', sd]].map(([title, values]) => {
    const map = colourMap(title, points, corners);
    map.show(values, extend(NO_RANGE, values));
    return map;
  }));
}

/** Makes the card of the field. Its refresh() fetches the state again, as it was last asked for. */
function stateCard({ id, fields, input_names: inputNames, physics: { units = {} } }) {
  const [title, picture, query] = [h('h2'), h('div'), objectFields('', { ahead: 0 })];
  let asked = {};
  const refresh = async (wanted = asked) => {
    const state = await get(`${address('twins', id, 'state')}?${new URLSearchParams(wanted)}`);
    asked = wanted;
    fill(title, `${asked.ahead > 0 ? 'Forecast for' : 'The field at'} t = ${withUnit(number(state.time, 12), units.t)}`, state.date && ` (${state.date})`);
    fill(picture, statePicture(state, asked.ahead > 0, { ...units, u: units[asked.field ?? 'u'] }));
  };
  const look = form(() => refresh(query.read()),
    h('.fields', {}, query.add('ahead', 'Time ahead', aNumber('0')), fields && query.add('field', 'Field', oneOf(fields)),
      inputNames && wide(query.add('inputs', 'Future inputs', aText(`{"${inputNames[0]}": [[900, 1]]}`), 'Pairs of time and value, by name'))),
    h('.row', {}, h('button', {}, 'Show')));
  return Object.assign(card(null, title, picture, look), { refresh, hidden: true });
}

function feedCard(twin, onFed) {
  const path = address('twins', twin.id, 'observations');
  const outcome = h('.stack', { role: 'status' });
  const feed = (send) => async () => {
    fill(outcome);
    const { applied, rows, surprises, notes: remarks } = await send();
    fill(outcome, h('p', {}, applied ? `${count(rows, 'row')} applied, with ${count(surprises?.length ?? 0, 'surprise')}.` : 'The twin had these already.'), notes(remarks));
    await onFed();
  };
  // A twin of a table with date stamps takes them wherever it takes a time.
  const aTime = twin.origin ? aFormula : aNumber;
  const [file, start] = [h('input', { type: 'file' }), aTime('the file’s own')()];
  const sendFile = () => {
    if (file.files.length === 0) throw problemAt(file, 'Choose a file.');
    return upload(`${path}?${new URLSearchParams(compact({ start: start.read() }))}`, file.files[0]);
  };
  const byFile = form(feed(sendFile),
    h('.fields', {}, wide(field('file', twin.sensors ? 'Or a file like the fitted one' : 'A clip', file)), field('start', 'Its first time', start)), submitButton('Send the file'));
  if (!twin.sensors) return card('Add frames', byFile, outcome);

  const [time, readings, inputs] = [aTime(twin.origin && 'seconds, or a date', { required: true })(), objectFields('rows.readings'), objectFields('rows.inputs')];
  const boxes = [...twin.sensors.map(({ name }) => readings.add(name, name, aNumber('missing'))), ...(twin.input_names ?? []).map((name) => inputs.add(name, `Input: ${name}`, aNumber('as before')))];
  const byHand = form(feed(() => post(path, { rows: [{ time: time.read(), readings: readings.read(), inputs: compact(inputs.read()) }] })),
    h('.fields', {}, field('rows.time', 'Time', time), boxes), submitButton('Send the readings'));
  const example = { rows: [{ time: Math.floor(twin.time) + 1, readings: Object.fromEntries(twin.sensors.map(({ name }) => [name, null])) }] };
  return card('Add readings', byHand, byFile, outcome, curlBox('From a logger, with curl', path, example));
}

function undoButton({ id, last_batch: last }, onDone) {
  return last > 0 && h('.row', {}, actionButton('Take back the last batch', async () => {
    await remove(`${address('twins', id, 'observations')}?from=${last}`);
    await onDone();
  }));
}

function status({ time, rows, surprises, recent_surprises: recent, created, job, inputs }) {
  const surprise = (s) => [number(s.time, 12), s.sensor, number(s.reading), `${number(s.expected)} ± ${number(BAND * s.sd, 2)}`, s.set_aside && 'set aside'];
  return [
    facts([
      ['Latest time', number(time, 12) ?? 'nothing seen yet'], ['Rows added', rows.toLocaleString('en')], ['Surprises', surprises.toLocaleString('en')],
      ['Started', [date(created), ', from ', link('jobs', job, 'this fit')]], ['Fitted to', inputLinks({ inputs })],
    ]),
    recent?.length > 0 && [h('h3', {}, 'The latest surprises'), table(['Time', 'Sensor', 'Reading', 'Expected', ''], recent.toReversed().map(surprise), 'sample')],
  ];
}

/** @type {View} */
export async function twinView({ id, signal }) {
  const [first, { items: equations }] = await Promise.all([get(address('twins', id)), get('/v1/pdes')]);
  const [summary, state, failure] = [card(null), stateCard(first), alert()];
  let shownVersion;
  const refresh = async () => {
    const twin = await get(address('twins', id));
    const version = `${twin.batches} ${twin.last_batch}`;
    if (version === shownVersion) return;
    fill(summary, status(twin), undoButton(twin, refresh));
    if (twin.time !== null) await state.refresh();
    [state.hidden, shownVersion] = [twin.time === null, version];
  };
  const poll = async () => {
    if (signal.aborted) return;
    await refresh().then(() => fill(failure), (problem) => fill(failure, problem.message));
    setTimeout(poll, POLL);
  };
  await poll();
  return [
    h('.row', {}, h('h1', {}, twinTitle(first)), deleteButton('twins', id)), failure,
    verdictCard({ parameters: first.parameters }, first, equations), summary, state, feedCard(first, refresh),
  ];
}
