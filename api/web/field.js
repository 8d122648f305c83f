// A job's field with its band, under a time slider.

/** @import { Job, Json } from './types.js' */

import { address } from './api.js';
import { BAND, chart, extend, NO_RANGE } from './chart.js';
import { colourMap } from './colourmap.js';
import { oneOf } from './controls.js';
import { alert, card, fill, h } from './dom.js';
import { labelled, number, resolved, withUnit } from './format.js';
import { openNPZ } from './npz.js';

// Each picture is {element, show(clip, row)}. The scales start from a sample of rows, so that they hold still under the slider.

async function sampledRanges(data, clip) {
  const rows = await Promise.all(Array.from({ length: 8 }, (_, i) => data.rows(clip, Math.round((i * (data.times.length - 1)) / 7), 1)));
  return rows.reduce(widened, { mean: NO_RANGE, sd: [0, 0], band: NO_RANGE });
}

const widened = (ranges, { mean, sd }) => ({ mean: extend(ranges.mean, mean), sd: extend(ranges.sd, sd), band: extend(ranges.band, mean, sd) });

async function meshPicture(data, clip, element, paint) {
  let ranges = await sampledRanges(data, clip);
  const show = async (row) => {
    const values = await data.rows(clip, row, 1);
    paint(values, (ranges = widened(ranges, values)), row);
  };
  return { element, show };
}

function linePicture(data, clip) {
  const plot = chart();
  return meshPicture(data, clip, plot, ({ mean, sd }, ranges, row) => {
    // A vague first row must not squash the rest.
    const spread = 4 * (ranges.mean[1] - ranges.mean[0]) || Infinity;
    const yRange = [Math.max(ranges.band[0], ranges.mean[0] - spread), Math.min(ranges.band[1], ranges.mean[1] + spread)];
    const series = [{ x: data.x, y: mean, sd, colour: data.isForecast(row) ? 'orange' : 'blue' }];
    plot.show({ label: 'The field and its 90% band', xLabel: labelled('x', data.units.x), yRange, series, height: 300 });
  });
}

function planePicture(data, clip) {
  const maps = [colourMap(labelled('Field', data.unit), data.x, data.triangles), colourMap('Standard deviation', data.x, data.triangles)];
  return meshPicture(data, clip, h('.columns', {}, maps), ({ mean, sd }, ranges) => {
    maps[0].show(mean, ranges.mean);
    maps[1].hidden = ranges.sd[1] === 0;
    maps[1].show(sd, ranges.sd);
  });
}

async function variablesPicture(data, clip) {
  const all = await data.rows(clip, 0, data.times.length);
  const parts = data.variables.map((name, column) => {
    const [y, sd] = [all.mean, all.sd].map((values) => values.filter((_, i) => i % data.variables.length === column));
    return { name, y, sd, caption: h('figcaption'), plot: chart() };
  });
  const show = (row) => {
    for (const { name, y, sd, caption, plot } of parts) {
      fill(caption, `${name} = ${number(y[row])}`, sd[row] > 0 && ` ± ${number(BAND * sd[row], 2)}`, data.units[name] && ` ${data.units[name]}`);
      const rule = data.isForecast(y.length - 1) ? data.times[data.observed - 1] : null;
      plot.show({ label: name, xLabel: labelled('time', data.units.t), series: [{ x: data.times, y, sd }], rule, cursor: data.times[row], height: 200 });
    }
  };
  return { element: h('.stack', {}, parts.map(({ caption, plot }) => h('figure', {}, caption, plot))), show };
}

/** Opens a job's field.npz. What it returns gives the data of one field, by its name if there are several. */
async function openFields(job, artifact, units) {
  const arrays = await openNPZ(address('jobs', job.id, 'artifacts', artifact.name), artifact.bytes);
  const [times, x, [observed], triangles] = await Promise.all([arrays.t.read(), arrays.x.read(), arrays.observed.read(), arrays.triangles?.read()]);
  const [clips, length, width] = arrays.mean.shape;
  const shared = { times, x, observed, triangles, clips, units, variables: job.result.variables, isForecast: (row) => observed > 0 && row >= observed };
  return (name) => {
    const rows = async (clip, first, count) => {
      const [mean, sd] = await Promise.all(['mean', 'sd'].map((part) => arrays[name ? `${part}_${name}` : part].read((clip * length + first) * width, count * width)));
      return { mean, sd };
    };
    return { ...shared, rows, unit: units[name ?? 'u'] };
  };
}

function explorer(dataOf, fieldNames, firstClip) {
  const data = dataOf();
  const { times } = data;
  const makePicture = (data.variables && variablesPicture) || (data.triangles && planePicture) || linePicture;
  const slider = h('input', { type: 'range', min: 0, max: times.length - 1, value: Math.max(0, data.observed - 1), 'aria-label': 'Time' });
  const clips = Array.from({ length: data.clips }, (_, i) => [i, `Clip ${i}`]);
  const clip = oneOf(clips, { 'aria-label': 'Clip', hidden: data.clips === 1 })(firstClip);
  const which = oneOf(fieldNames ?? [], { 'aria-label': 'Which field', hidden: !fieldNames })();
  const wanted = () => `${clip.value} ${which.value}`;
  const [holder, stamp, failure] = [h('div'), h('output'), alert()];
  let [picture, shownPicture, shownRow, busy] = [];
  // One request at a time: when it ends, go straight to wherever the slider is by then.
  const update = async () => {
    if (busy) return;
    busy = true;
    try {
      while (shownPicture !== wanted() || shownRow !== slider.value) {
        if (shownPicture !== wanted()) {
          shownPicture = wanted();
          picture = await makePicture(dataOf(which.read()), clip.read());
          fill(holder, picture.element);
        }
        const row = Number((shownRow = slider.value));
        await picture.show(row);
        const mark = data.observed > 0 ? ` · ${data.isForecast(row) ? 'forecast' : 'observed'}` : '';
        stamp.value = slider.ariaValueText = `t = ${withUnit(resolved(times[row], (times.at(-1) - times[0]) / times.length), data.units.t)}${mark}`;
      }
      fill(failure);
    } catch (problem) {
      shownPicture = undefined;
      fill(failure, problem.message);
    }
    busy = false;
  };
  update();
  return h('.stack', { oninput: update }, holder, slider, h('.row', {}, h('strong', {}, stamp), h('div', {}, clip), h('div', {}, which)), failure);
}

/** @type {(job: Job, units?: Json) => HTMLElement | null} */
export function fieldCard(job, units = {}) {
  const artifact = job.artifacts.find(({ name }) => name === 'field.npz');
  if (!artifact) return null;
  const { fields, variables } = job.result;
  const title = labelled('The field', !fields && !variables && units.u);
  const element = card(job.kind === 'simulate' ? title : `${title} and its 90% band`);
  openFields(job, artifact, units).then((dataOf) => explorer(dataOf, fields, job.spec[job.kind].clip), alert).then((content) => element.append(content));
  return element;
}
