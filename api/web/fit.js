// From a dropped file, or a stored dataset, to a running fit.

import { address, get, Problem } from './api.js';
import { chart } from './chart.js';
import { cropPicture } from './crop.js';
import { card, fill, h } from './dom.js';
import { form } from './form.js';
import { deleteButton } from './lists.js';
import { assimilateCard, trainCard } from './options.js';
import { physicsCard } from './physics.js';
import { readingCard } from './reading.js';
import { sensorSketch } from './sensors.js';
import { simulateForm } from './simulate.js';
import { summary } from './summary.js';

const isPlaced = (dataset) => !dataset.table || dataset.table.sensors.some(({ position, variable }) => position || variable);

/** Makes the cards that follow the data. context() gives {dataset, sensors}. */
function fitCards(equations, context) {
  const { dataset } = context();
  const physics = physicsCard(equations, { canLearn: true, context });
  const options = dataset.video ? trainCard(dataset) : assimilateCard(() => context().sensors);
  const refresh = () => [physics, options].forEach((part) => part.refresh?.());
  const start = async () => {
    const job = await options.start(context().dataset, physics.read());
    location.hash = `#/jobs/${job.id}`;
  };
  return { elements: [physics, options], refresh, start };
}

function fileForm(file, equations, signal) {
  let [dataset, cards] = [];
  const rest = h('.stack');
  const read = async () => {
    dataset = await reading.apply();
    if (dataset.mesh) {
      if (!signal.aborted) location.hash = `#/datasets/${dataset.id}`;
      return;
    }
    if (!cards) fill(rest, (cards = fitCards(equations, () => ({ dataset, sensors: reading.sensors() }))).elements);
    cards.refresh();
  };
  const submit = async () => {
    const ready = Boolean(cards);
    await read();
    if (!ready) return;
    if (!isPlaced(dataset)) throw new Problem({ field: 'meta.sensors', detail: 'Say where at least one sensor is.' });
    await cards.start();
  };
  const reading = readingCard(file, () => element.run(read));
  reading.addEventListener('input', () => cards?.refresh());
  // In this card, Enter means "read it again", not "start the fit".
  reading.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.target.type !== 'text') return;
    event.preventDefault();
    element.run(read);
  });
  const element = form(submit, reading, rest);
  element.run(read);
  return element;
}

export async function fitView({ signal }) {
  const { items: equations } = await get('/v1/pdes');
  const [work, prompt] = [h('.stack'), h('strong', {}, 'Drop a video or a sensor file here, or choose one')];
  const take = (file) => {
    drop.classList.remove('over');
    if (!file) return;
    drop.classList.add('chosen');
    fill(prompt, 'Choose another file');
    fill(work, fileForm(file, equations, signal));
    input.value = '';
  };
  const input = h('input', { type: 'file', onchange: () => take(input.files[0]) });
  const drop = h('label.drop', {}, input, prompt,
    h('small', {}, 'MP4, MOV, WebM, AVI, GIF, a zip of images, .npz or .npy · CSV, TSV or a logger’s text · a Gmsh mesh'));
  addEventListener('dragover', () => drop.classList.add('over'), { signal });
  addEventListener('dragleave', () => drop.classList.remove('over'), { signal });
  addEventListener('drop', (event) => take(event.dataTransfer.files[0]), { signal });
  return [
    h('h1', {}, 'Fit an equation to your data'),
    h('p.muted', {}, 'Bring a clip or a logger’s file and name the physics. You get the whole field, the constants with their intervals, and a forecast.'),
    drop, work,
  ];
}

export async function datasetView({ id }) {
  const [dataset, { items: equations }] = await Promise.all([get(address('datasets', id)), get('/v1/pdes')]);
  const sensors = dataset.table?.sensors ?? [];
  const parts = [
    h('.row', {}, h('h1', {}, dataset.name || 'Dataset'), deleteButton('datasets', id)),
    card(null, summary(dataset), dataset.video && cropPicture(dataset), chart().show(sensorSketch(sensors))),
  ];
  if (dataset.mesh) return [parts, simulateForm(equations, dataset)];
  if (!isPlaced(dataset)) return [parts, card(null, h('p', {}, 'Its sensors were not placed. ', h('a', { href: '#/' }, 'Drop the file again'), ' to say where they are.'))];
  const cards = fitCards(equations, () => ({ dataset, sensors }));
  return [parts, form(cards.start, cards.elements)];
}
