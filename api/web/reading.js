// The card in which a dropped file is previewed, and the user says how to read it.

import { address, remove, upload } from './api.js';
import { cropPicture } from './crop.js';
import { card, fill, h, more } from './dom.js';
import { choice, compact, field, numberOf, numbersField, textBox, textOf, wide } from './form.js';
import { sensorsForm } from './sensors.js';
import { summary } from './summary.js';

const TABLE_NAME = /\.(csv|tsv|txt|dat|log|asc|lvm)$/i;

function videoOptions() {
  const size = textBox('', { placeholder: 'automatic' });
  const crop = numbersField('meta.crop', 'Crop', ['left', 'top', 'width', 'height'], null, 'Drag on the picture, or type its pixels.');
  return { crop, fields: [crop, field('meta.size', 'Size', size, 'Its longer side')], read: () => ({ crop: crop.read(), size: numberOf(size) }) };
}

function tableOptions() {
  const names = h('datalist', { id: 'column-names' });
  const roles = Object.entries({ time: 'Time column', value: 'Value column', x: 'x column', y: 'y column', sensor: 'Sensor name column' })
    .map(([key, label]) => ({ key, label, input: textBox('', { list: names.id }) }));
  const [time, ...long] = roles.map(({ key, label, input }) => field(`meta.columns.${key}`, label, input));
  const dates = choice([['', 'automatic'], ['day-first', 'day first'], ['month-first', 'month first']]);
  const decimal = choice([['', 'automatic'], 'point', 'comma']);
  const missing = textBox('', { placeholder: '-9999 OVER' });
  const columns = () => compact(Object.fromEntries(roles.map(({ key, input }) => [key, textOf(input)])));
  return {
    names, columns, fields: [time, names],
    extra: more('Long tables, dates and numbers',
      h('p.muted', {}, 'If each row holds one reading, name its column of values, and that of positions or of sensor names.'),
      h('.fields', { 'data-field': 'meta.columns' }, long),
      h('.fields', {}, field('meta.dates', 'Dates', dates), field('meta.decimal', 'Decimal mark', decimal), wide(field('meta.missing', 'Marks of a missing reading', missing)))),
    read: () => ({ columns: columns(), dates: textOf(dates), decimal: textOf(decimal), missing: textOf(missing)?.split(/\s+/) }),
  };
}

/**
 * Makes the card. apply() uploads the file as the options now say, unless that is done already, and returns the dataset.
 * The upload that it replaces is deleted. sensors() gives the sensors that are placed so far.
 */
export function readingCard(file, onApply) {
  const [video, table, sensors] = [videoOptions(), tableOptions(), sensorsForm()];
  const dt = textBox('', { placeholder: 'the file’s own' });
  const window = numbersField('meta.window', 'Times to keep', ['from', 'to']);
  const timeFields = [field('meta.dt', 'Time step', dt), window];
  const [progress, understood, picture] = [h('progress', { hidden: true, 'aria-label': 'Upload' }), h('.stack'), h('.stack')];
  const applyButton = h('.row', {}, h('button', { type: 'button', onclick: onApply }, 'Read it again'));
  const options = h('.stack', {}, h('.fields', {}, timeFields, video.fields, table.fields), table.extra, applyButton);
  const element = card(null, h('div', { 'data-field': 'file' }, h('h2', {}, file.name), progress), understood, h('.columns', {}, picture, options), sensors);
  let [kind, dataset, sent] = [TABLE_NAME.test(file.name) ? 'table' : 'video'];

  const showKind = () => {
    for (const part of video.fields) part.hidden = kind !== 'video';
    for (const part of [...table.fields, table.extra]) part.hidden = kind !== 'table';
    options.hidden = kind === 'mesh';
    sensors.hidden = !dataset?.table || Boolean(dataset.meta.columns?.x);
  };

  const show = () => {
    fill(understood, summary(dataset));
    if (dataset.video) {
      const preview = cropPicture(dataset, (crop) => {
        video.crop.write(crop);
        preview.mark(crop);
      });
      const boxes = [...video.crop.querySelectorAll('input')];
      video.crop.oninput = () => preview.mark(boxes.every(textOf) ? boxes.map(textOf) : undefined);
      fill(picture, preview);
    }
    if (dataset.table) fill(table.names, dataset.table.columns.map((value) => h('option', { value })));
    if (dataset.table && !dataset.meta.sensors) sensors.offer(dataset.table.sensors);
  };

  const meta = () => {
    const given = { dt: numberOf(dt), window: window.read(), ...(kind === 'table' ? table.read() : video.read()) };
    // Other columns make other sensors, which must be seen before they can be placed.
    const sameColumns = JSON.stringify(given.columns) === JSON.stringify(sent?.columns);
    return { ...given, sensors: !sensors.hidden && sameColumns ? sensors.read() : undefined };
  };

  element.apply = async () => {
    const wanted = meta();
    if (JSON.stringify(wanted) === JSON.stringify(sent)) return dataset;
    progress.hidden = false;
    const replaced = dataset;
    try {
      const onProgress = (share) => (share < 1 ? (progress.value = share) : progress.removeAttribute('value'));
      dataset = await upload('/v1/datasets', file, { meta: wanted, onProgress });
      [kind, sent] = [dataset.kind, wanted];
      show();
    } catch (problem) {
      if (/^meta\.(columns|dates|decimal)/.test(problem.field)) kind = 'table';
      throw problem;
    } finally {
      progress.hidden = true;
      showKind();
    }
    if (replaced) await remove(address('datasets', replaced.id)).catch(() => {}); // it does no harm if it stays
    return element.apply(); // the sensors that were placed may fit the new columns too
  };
  element.sensors = () => (sensors.hidden ? dataset?.table?.sensors ?? [] : sensors.placed());
  showKind();
  return element;
}
