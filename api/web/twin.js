// A live twin: its field now or later, and a form that feeds it.

import { address, get, post, upload } from './api.js';
import { BAND, chart, extend, NO_RANGE } from './chart.js';
import { colourMap } from './colourmap.js';
import { alert, card, facts, fill, h, link, table } from './dom.js';
import { parametersCard } from './evidence.js';
import { curlBox } from './files.js';
import { actionButton, field, form, numberOf, submitButton, textBox, wide } from './form.js';
import { count, date, number } from './format.js';
import { deleteButton, twinTitle } from './lists.js';

const POLL = 2000;

export const twinButton = (source) => actionButton('Start a live twin', async () => {
  location.hash = `#/twins/${(await post('/v1/twins', source)).id}`;
});

function statePicture({ x, y, triangles, variables, mean, sd }, isForecast) {
  if (variables) return table(['Variable', 'Mean', '90% band'], variables.map((name, i) => [name, number(mean[i]), `± ${number(BAND * sd[i], 2)}`]));
  if (!triangles) return chart().show({ label: 'The field and its 90% band', xLabel: 'x', series: [{ x, y: mean, sd, colour: isForecast ? 'orange' : 'blue' }] });
  const [points, corners] = [Float64Array.from(x.flatMap((_, i) => [x[i], y[i]])), Int32Array.from(triangles.flat())];
  return h('.columns', {}, [['Field', mean], ['Standard deviation', sd]].map(([title, values]) => {
    const map = colourMap(title, points, corners);
    map.show(values, extend(NO_RANGE, values));
    return map;
  }));
}

/** Makes the card of the field. Its refresh() fetches the state again, for the time last asked for. */
function stateCard(id) {
  const [title, picture, input] = [h('h2'), h('div'), textBox('0')];
  let ahead = 0;
  const refresh = async (wanted = ahead) => {
    const state = await get(`${address('twins', id, 'state')}?ahead=${encodeURIComponent(wanted)}`);
    ahead = wanted;
    fill(title, `${ahead > 0 ? 'Forecast for' : 'The field at'} t = ${number(state.time, 12)}`);
    fill(picture, statePicture(state, ahead > 0));
  };
  const look = form(() => refresh(numberOf(input) ?? 0), h('.fields', {}, field('ahead', 'Time ahead', input)), h('.row', {}, h('button', {}, 'Show')));
  return Object.assign(card(null, title, picture, look), { refresh, hidden: true });
}

function feedCard(twin, onFed) {
  const path = address('twins', twin.id, 'observations');
  const outcome = h('p', { role: 'status' });
  const feed = (send) => async () => {
    fill(outcome);
    const { applied, rows, surprises } = await send();
    fill(outcome, applied ? `${count(rows, 'row')} applied, with ${count(surprises?.length ?? 0, 'surprise')}.` : 'The twin had these already.');
    await onFed();
  };
  const [file, start] = [h('input', { type: 'file' }), textBox('', { placeholder: 'the file’s own' })];
  const sendFile = () => {
    if (file.files.length === 0) throw Object.assign(new Error('Choose a file.'), { field: 'file' });
    const first = numberOf(start);
    return upload(first === undefined ? path : `${path}?start=${encodeURIComponent(first)}`, file.files[0]);
  };
  const byFile = form(feed(sendFile),
    h('.fields', {}, wide(field('file', twin.sensors ? 'Or a file like the fitted one' : 'A clip', file)), field('start', 'Its first time', start)), submitButton('Send the file'));
  if (!twin.sensors) return card('Add frames', byFile, outcome);

  const [time, boxes] = [textBox(''), twin.sensors.map(({ name }) => [name, textBox('', { placeholder: 'missing' })])];
  const row = (at, read) => ({ rows: [{ time: at, readings: Object.fromEntries(boxes.map(([name, input]) => [name, read(input)])) }] });
  const byHand = form(feed(() => post(path, row(numberOf(time, true), numberOf))),
    h('.fields', {}, field('rows.time', 'Time', time), boxes.map(([name, input]) => field(`rows.readings.${name}`, name, input))), submitButton('Send the readings'));
  return card('Add readings', byHand, byFile, outcome, curlBox('From a logger, with curl', path, row(Math.floor(twin.time) + 1, () => null)));
}

function status({ time, rows, surprises, recent_surprises: recent, created, job }) {
  const surprise = (s) => [number(s.time, 12), s.sensor, number(s.reading), `${number(s.expected)} ± ${number(BAND * s.sd, 2)}`];
  return [
    facts([
      ['Latest time', number(time, 12) ?? 'nothing seen yet'], ['Rows added', rows.toLocaleString('en')], ['Surprises', surprises.toLocaleString('en')],
      ['Started', [date(created), ', from ', link('jobs', job, 'this fit')]],
    ]),
    recent?.length > 0 && [h('h3', {}, 'The latest surprises'), table(['Time', 'Sensor', 'Reading', 'Expected'], recent.toReversed().map(surprise), 'sample')],
  ];
}

export async function twinView({ id, signal }) {
  const [first, { items: equations }] = await Promise.all([get(address('twins', id)), get('/v1/pdes')]);
  const [summary, state, failure] = [card(null), stateCard(id), alert()];
  let shownBatches;
  const refresh = async () => {
    const twin = await get(address('twins', id));
    if (twin.batches === shownBatches) return;
    fill(summary, status(twin));
    if (twin.time !== null) await state.refresh();
    [state.hidden, shownBatches] = [twin.time === null, twin.batches];
  };
  const poll = async () => {
    if (signal.aborted) return;
    await refresh().then(() => fill(failure), (problem) => fill(failure, problem.message));
    setTimeout(poll, POLL);
  };
  await poll();
  return [
    h('.row', {}, h('h1', {}, twinTitle(first)), deleteButton('twins', id)), failure, summary, state, feedCard(first, refresh),
    parametersCard(first.parameters, equations.find(({ name }) => name === first.physics.pde)),
  ];
}
