// A table's readings, plotted before anything is fitted.

/** @import { Dataset, Part } from './types.js' */

import { address, get } from './api.js';
import { chart } from './chart.js';
import { alert, fill, h } from './dom.js';

/** The range of the readings, less those so far from the rest that they must be codes. */
function usualRange(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [0.05, 0.95].map((share) => sorted[Math.round(share * (sorted.length - 1))]);
  const usual = sorted.filter((value) => Math.abs(value - low) <= 30 * (high - low || Math.abs(low)));
  return [usual[0], usual.at(-1)];
}

/**
 * Makes a small chart of each sensor and input. Its keep([from, to]) shades the times that a window leaves out.
 * @type {(dataset: Dataset) => Part}
 */
export function tracesPlot({ id, table }) {
  const element = h('.traces');
  const xLabel = table.time.origin || table.time_of_day ? 'seconds' : 'time';
  let [charts, kept] = [[]];
  const draw = () => charts.forEach(({ plot, content }) => plot.show({ ...content, kept }));
  const show = ({ traces }) => {
    charts = traces.filter(({ values }) => values.length > 0).map(({ name, unit, input, times, values }) => ({
      caption: [name, h('span.muted', {}, unit && ` (${unit})`, input && ' · an input')], plot: chart(),
      content: { label: name, xLabel, xRange: [table.time.start, table.time.end], yRange: usualRange(values), series: [{ x: times, y: values }], height: 130 },
    }));
    const left = table.sensors.length - traces.filter(({ input }) => !input).length;
    fill(element, charts.map(({ caption, plot }) => h('figure', {}, h('figcaption', {}, caption), plot)), left > 0 && h('small', {}, `${left.toLocaleString('en')} more are not plotted.`));
    draw();
  };
  get(address('datasets', id, 'traces')).then(show, (problem) => fill(element, alert(problem)));
  element.keep = (window) => {
    if (String(window) === String(kept)) return;
    kept = window;
    draw();
  };
  return element;
}
