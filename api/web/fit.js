// The form that leads from files to a running fit. It can start from a dropped file, a stored dataset, an earlier job or its own draft.

/** @import { Content, Dataset, Earlier, View } from './types.js' */

import { address, get, Problem } from './api.js';
import { candidateCards } from './candidates.js';
import { oneOf, setOptions } from './controls.js';
import { card, fill, h, notes } from './dom.js';
import { dropZone, fileInput } from './drop.js';
import { changed, field, wide } from './fields.js';
import { button, form, keepDraft, savedDraft, startJob } from './form.js';
import { deleteButton } from './lists.js';
import { tableOptions, videoOptions } from './options.js';
import { readingCard } from './reading.js';
import { recipesFor } from './recipes.js';
import { simulateForm } from './simulate.js';
import { summary } from './summary.js';
import { ifReadable } from './values.js';

const isPlaced = ({ table }) => !table || table.inputs || table.sensors.some(({ position, variable }) => position || variable);

/** Names the sensors of several tables as the server does: one whose name is taken gets its table's number, as in head#2. */
function mergedSensors(tables) {
  const taken = new Set();
  return tables.flatMap((sensors, i) => sensors.map((sensor) => {
    let { name } = sensor;
    while (taken.has(name)) name += `#${i + 1}`;
    taken.add(name);
    return { ...sensor, name };
  }));
}

/** Makes the cards that follow the data: the equations and the options. readings() gives the cards of the files. */
function specCards(equations, given, readings) {
  const [note, holder] = [h('span', {}, 'It fills in the form from the data above.'), h('div')];
  const recipe = oneOf([])();
  let [options, optionsKind] = [];
  const dataset = () => readings()[0]?.stored();
  const sensors = () => mergedSensors(readings().map((reading) => reading.sensors()));
  const context = () => {
    const own = options.context();
    return { dataset: dataset(), sensors: sensors(), ...own, inputs: [...readings().flatMap((reading) => reading.inputs()), ...own.inputs] };
  };
  const physics = candidateCards(equations, context, wide(field('recipe', 'Or start from a common rig', recipe, note)));
  const element = h('.stack', { hidden: true }, physics, holder);
  const recipes = () => recipesFor(dataset().kind);

  const makeOptions = (spec) => {
    [options, optionsKind] = [(dataset().video ? videoOptions : tableOptions)(spec, dataset()), dataset().kind];
    options.refresh(sensors(), Boolean(spec.candidates));
    fill(holder, options);
    setOptions(recipe, [['', 'Choose one'], ...recipes().map(({ title }) => title)]);
  };
  element.refresh = () => {
    if (!dataset()) return;
    element.hidden = false;
    // The options of one kind of data mean nothing for the other.
    if (dataset().kind !== optionsKind) makeOptions(optionsKind || (given.kind ?? dataset().kind) !== dataset().kind ? {} : given.spec);
    if (physics.children.length === 0) physics.write(given.spec);
    options.refresh(sensors(), physics.isComparison());
    physics.refresh();
  };
  recipe.addEventListener('input', () => {
    const chosen = recipes().find(({ title }) => title === recipe.value);
    fill(note, chosen?.note);
    if (!chosen) return;
    const spec = chosen.spec(context());
    makeOptions(spec);
    physics.write(spec);
    recipe.focus();
    changed(element);
  });
  element.request = (ids) => {
    const kind = (physics.isComparison() && 'compare') || (optionsKind === 'video' ? 'train' : 'assimilate');
    return { [kind]: { ...(ids.length > 1 ? { datasets: ids } : { dataset: ids[0] }), ...physics.read(), ...options.read() } };
  };
  element.state = (ids) => (options ? { kind: optionsKind, spec: Object.values(element.request(ids))[0] } : given);
  return Object.assign(element, { check: physics.check });
}

/** Makes the drop zone and the form. A draft is {files: [{id, meta}], kind, spec}, where kind is that of the data. */
async function fitForm(start, earlier, signal) {
  const { files = [], ...given } = savedDraft() ?? start;
  const found = (file) => get(address('datasets', file.id)).then((dataset) => ({ ...file, dataset }), (problem) => (problem.status === 404 ? null : Promise.reject(problem)));
  const [{ items: equations }, ...sources] = await Promise.all([get('/v1/pdes'), ...files.map(found)]);
  const [list, missing] = [h('.stack'), h('.stack', {}, sources.includes(null) && notes(['A file of this fit has been deleted. Choose it again: the rest of the form is kept.']))];
  const readings = () => [...list.children];
  const ids = () => readings().flatMap((reading) => reading.stored()?.id ?? []);
  const cards = specCards(equations, given, readings);

  const refresh = () => {
    const [first] = readings();
    if (first) drop.shrink();
    another.hidden = !first?.stored()?.table;
    cards.refresh();
  };
  const apply = async (reading) => {
    const { id, mesh } = await reading.apply();
    if (mesh) {
      if (reading.isConnected) location.hash = `#/datasets/${id}`;
      reading.remove();
      return;
    }
    refresh();
    save();
  };
  const add = (source) => {
    const reading = readingCard(source, () => element.run(() => apply(reading)));
    const leaveOut = () => {
      reading.discard();
      reading.remove();
      changed(list);
    };
    if (readings().length > 0) reading.heading.append(button('Leave it out', leaveOut, { class: 'quiet' }));
    list.append(reading);
    if (source.file) element.run(() => apply(reading));
  };
  // Another file from the same logger has its sensors in the same places.
  const replace = (file) => {
    const sensors = ifReadable(() => readings()[0]?.placements());
    fill(list);
    fill(missing);
    add({ file, meta: { sensors } });
    drop.shrink();
  };
  const submit = async () => {
    for (const reading of readings()) {
      await apply(reading);
      if (!isPlaced(reading.stored())) throw Object.assign(new Problem({ field: 'meta.sensors', detail: 'Say where at least one sensor is.' }), { scope: reading });
    }
    if (ids().length === 0) return;
    cards.check();
    await startJob(cards.request(ids()), earlier, signal);
  };

  const drop = dropZone(replace, signal);
  const another = h('.row', { hidden: true }, h('label.button.upload', {}, 'Add a table on the same clock', fileInput((file) => add({ file }))));
  const element = form(submit, list, another, cards);
  const save = keepDraft(element, () => ({ files: readings().flatMap((reading) => reading.state() ?? []), ...cards.state(ids()) }), signal);
  element.addEventListener('input', refresh);
  sources.filter(Boolean).forEach(add);
  refresh();
  return [missing, drop, element];
}

/** @type {View} */
export const fitView = async ({ signal }) => [
  h('h1', {}, 'Fit an equation to your data'),
  h('p.muted', {}, 'Bring a clip or a logger’s file and name the physics. You get the whole field, the constants with their intervals, and a forecast.'),
  await fitForm({ spec: {} }, undefined, signal),
];

/**
 * Reopens a train, assimilate or compare job as a filled form.
 * @type {(earlier: Earlier, signal: AbortSignal) => Promise<Content>}
 */
export function refitForm(earlier, signal) {
  const [[kind, spec]] = Object.entries(earlier.request);
  const files = (spec.datasets ?? [spec.dataset]).map((id) => ({ id }));
  return fitForm({ files, kind: { train: 'video', assimilate: 'table' }[kind], spec }, earlier, signal);
}

/** @type {View} */
export async function datasetView({ id, signal }) {
  /** @type {Dataset} */
  const dataset = await get(address('datasets', id));
  const file = dataset.original && h('a.quiet', { href: address('datasets', id, 'file'), download: dataset.name }, 'Download');
  return [
    h('.row', {}, h('h1', {}, dataset.name || 'Dataset'), file, deleteButton('datasets', id)),
    dataset.mesh ? [card(null, summary(dataset)), await simulateForm({ physics: { mesh: { dataset: id } } }, undefined, signal)] : await fitForm({ files: [{ id }], spec: {} }, undefined, signal),
  ];
}
