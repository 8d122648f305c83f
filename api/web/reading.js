// The card in which a file is seen, and the user says how to read it.

/** @import { Dataset, Json, Part } from './types.js' */

import { address, post, remove, upload } from './api.js';
import { card, fill, h } from './dom.js';
import { changed } from './fields.js';
import { button } from './form.js';
import { framingTools } from './framing.js';
import { metaFields } from './meta.js';
import { player } from './player.js';
import { sensorsForm } from './sensors.js';
import { summary } from './summary.js';
import { tracesPlot } from './traces.js';
import { ifReadable, mergePatch } from './values.js';

const TABLE_NAME = /\.(csv|tsv|txt|dat|log|asc|lvm|xlsx)$/i;

/** Each of these returns the data's picture, whose follow() shows what the controls now say. */
function clipPicture(dataset, controls) {
  const clip = player(dataset);
  const tools = framingTools(clip.screen, { width: dataset.video.source_width, height: dataset.video.source_height }, controls);
  const ends = ['Start here', 'End here'].map((label, i) => button(label, async () => {
    controls.window.boxes[i].write(await clip.time());
    changed(controls.window);
  }));
  clip.querySelector('.row')?.append(...ends);
  return Object.assign(h('.stack.tight', {}, clip, tools), { follow: tools.redraw });
}

function tablePicture(dataset, controls) {
  const plot = tracesPlot(dataset);
  // With a time step of the user's, the plot is no longer on the window's clock.
  return Object.assign(plot, { follow: () => plot.keep(dataset.meta.dt ? undefined : ifReadable(controls.window.read)) });
}

function longTableOffer(columns, controls, onApply) {
  const accept = () => {
    for (const [role, name] of Object.entries(columns)) controls[role].write(name);
    onApply();
  };
  return h('.offer', {}, h('p', {}, `This looks like a long table, with a row for each reading of “${columns.value}”.`), button('Read it as a long table', accept));
}

/** Once sensors are placed, a dataset lists only those, and the file's other columns may be wanted too. */
function sensorNames({ table, meta }) {
  const listed = table.sensors.map(({ name }) => name);
  return meta.sensors && table.layout === 'wide' ? [...table.columns.filter((name) => name !== table.time_column), ...listed] : listed;
}

/**
 * Makes the card, for a file or for a dataset that the server has. Its apply() has the file read as the fields now say, and returns the dataset.
 * A dataset that the card has made is deleted when it makes the next, or by discard(). state() gives {id, meta}, from which the card can be made again.
 * stored(), sensors() and inputs() give what is known so far.
 * @type {(source: {file?: File, dataset?: Dataset, meta?: Json}, onApply: () => void) => Part}
 */
export function readingCard({ file, dataset, meta = dataset?.meta ?? {} }, onApply) {
  const [fields, sensors] = [metaFields(meta), sensorsForm(meta.sensors)];
  const [progress, understood, holder] = [h('progress', { hidden: true, 'aria-label': 'Reading the file' }), h('.stack'), h('.stack')];
  const options = h('.stack', {}, fields.basic, fields.rare, h('.row', {}, button('Read it again', onApply)));
  const [layout, heading] = [h('div', {}, holder, options), h('.row', {}, h('h2', {}, (dataset ?? file).name))];
  const element = card(null, h('.stack.tight', { 'data-field': 'file' }, heading, progress), understood, layout, sensors, fields.inputs);
  let [isText, isOwn] = [TABLE_NAME.test(file?.name), false];

  const follow = () => {
    fields.suit(isText);
    sensors.hidden = !dataset?.table || Boolean(dataset.meta.columns?.x) || fields.inputs.hidden;
    layout.className = dataset?.video ? 'columns' : 'stack';
    holder.firstChild?.follow();
  };
  const show = () => {
    const { table, video, format } = dataset;
    isText = ['text', 'xlsx'].includes(format);
    fill(understood, summary(dataset), table?.looks_long && longTableOffer(table.looks_long, fields.controls, onApply));
    fill(holder, table && tablePicture(dataset, fields.controls), video && clipPicture(dataset, fields.controls));
    fields.suit(isText, table?.columns);
    if (table && !dataset.meta.columns?.x) sensors.offer(sensorNames(dataset));
  };
  const wanted = () => {
    const now = fields.read();
    // Other columns make other sensors, which must be seen before they can be placed.
    const sameColumns = ['columns', 'sheet'].every((key) => mergePatch(dataset?.meta[key], now[key]) === undefined);
    return { ...now, sensors: !sensors.hidden && sameColumns ? sensors.read() : undefined };
  };
  const read = async (asked) => {
    if (dataset) return post(address('datasets', dataset.id, 'derive'), mergePatch(dataset.meta, asked));
    return upload('/v1/datasets', file, { meta: asked, onProgress: (share) => (share < 1 ? (progress.value = share) : progress.removeAttribute('value')) });
  };

  element.apply = async () => {
    // The second round is for sensors that were placed before their columns were known.
    for (let round = 0; round < 2 && (!dataset || (!dataset.mesh && mergePatch(dataset.meta, wanted()))); round++) {
      const asked = wanted();
      progress.hidden = false;
      try {
        const fresh = await read(asked);
        element.discard();
        [dataset, isOwn] = [fresh, true];
        show();
      } catch (problem) {
        isText ||= /^meta\.(columns|dates|sheet|trust_times)/.test(problem.field);
        throw Object.assign(problem, { scope: element });
      } finally {
        progress.hidden = true;
        follow();
      }
    }
    return dataset;
  };
  // It does no harm if it stays.
  element.discard = () => isOwn && remove(address('datasets', dataset.id)).catch(() => {});
  element.addEventListener('input', follow);
  // In this card, Enter means "read it again", not "start the fit".
  element.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.target.type !== 'text') return;
    event.preventDefault();
    onApply();
  });
  if (dataset) show();
  follow();
  return Object.assign(element, {
    heading, placements: sensors.read,
    stored: () => dataset,
    sensors: () => (sensors.hidden ? dataset?.table?.sensors ?? [] : sensors.placed()),
    inputs: () => (fields.inputs.hidden ? [] : fields.controls.inputs.names()),
    state: () => dataset && { id: dataset.id, meta: wanted() },
  });
}
