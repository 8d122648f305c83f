// Line charts in SVG, redrawn at their real width so that their text keeps its size.

/** @import { Part } from './types.js' */

import { fill, h, svg } from './dom.js';
import { resolved } from './format.js';

/** The half-width of a 90% band, in standard deviations. */
export const BAND = 1.6449;

/**
 * Widens [low, high] to hold the values, and their band if there is an sd.
 * @type {(range: number[], values: ArrayLike<number>, sd?: ArrayLike<number>) => number[]}
 */
export function extend([low, high], values, sd) {
  values.forEach((value, i) => {
    const reach = sd ? BAND * sd[i] : 0;
    if (value - reach < low) low = value - reach;
    if (value + reach > high) high = value + reach;
  });
  return [low, high];
}

export const NO_RANGE = [Infinity, -Infinity];

/** @type {(range: number[], share: number) => number[]} */
export function padded([low, high], share) {
  if (!(low <= high)) return [0, 1];
  const size = Math.max(-low, high);
  const pad = high - low > 1e-12 * size ? share * (high - low) : size / 10 || 1;
  return [low - pad, high + pad];
}

function ticks([low, high], most) {
  const rough = (high - low) / Math.max(most, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => [(first + i) * step, resolved((first + i) * step, step)]);
}

/** Keeps the lowest and highest point of each stretch, so that thinning loses no spike. */
function thinned(y, most) {
  const stretch = Math.ceil(y.length / most);
  const kept = [];
  for (let start = 0; start < y.length; start += stretch) {
    let [low, high] = [start, start];
    for (let i = start; i < Math.min(start + stretch, y.length); i++) {
      if (y[i] < y[low]) low = i;
      if (y[i] > y[high]) high = i;
    }
    kept.push(...new Set([Math.min(low, high), Math.max(low, high)]));
  }
  return kept;
}

function drawSeries({ x, y, sd, colour = 'blue', names }, toX, toY) {
  const kept = thinned(y, 1000);
  const points = (side) => kept.map((i) => `${toX(x[i]).toFixed(1)},${toY(y[i] + (side && side * BAND * sd[i])).toFixed(1)}`);
  if (names) {
    return x.map((at, i) => [
      svg('circle', { class: colour, cx: toX(at), cy: toY(y[i]), r: 5 }),
      names.length <= 12 && svg('text', { x: toX(at), y: toY(y[i]) + (i % 2 ? 19 : -10), 'text-anchor': 'middle' }, names[i]),
    ]);
  }
  return [
    sd && svg('polygon', { class: `band ${colour}`, points: [...points(1), ...points(-1).reverse()].join(' ') }),
    svg('polyline', { class: `curve ${colour}`, points: [...points(0), points(0).at(-1)].join(' ') }),
  ];
}

function draw({ label, series, xLabel, xRange, yRange, flat, rule, cursor, kept, height = 260 }, width) {
  const xs = padded(xRange ?? series.reduce((range, s) => extend(range, s.x), NO_RANGE), series[0].names ? 0.12 : 0);
  const ys = padded(yRange ?? series.reduce((range, s) => extend(range, s.y, s.sd), NO_RANGE), series[0].names ? 0.2 : 0.05);
  const yTicks = flat ? [] : ticks(ys, Math.max(height / 45, 3.5));
  const [left, right, top, bottom] = [Math.max(12, ...yTicks.map(([, text]) => 7 * text.length + 10)), width - 14, 10, height - 38];
  const toX = (x) => left + ((x - xs[0]) / (xs[1] - xs[0])) * (right - left);
  const toY = (y) => Math.min(Math.max(bottom - ((y - ys[0]) / (ys[1] - ys[0])) * (bottom - top), top), bottom);
  const upright = (x, style) => x != null && svg('line', { class: style, x1: toX(x), x2: toX(x), y1: top, y2: bottom });
  const shade = (from, to) => from < to && svg('rect', { class: 'left-out', x: toX(from), width: toX(to) - toX(from), y: top, height: bottom - top });
  return svg('svg', { viewBox: `0 0 ${width} ${height}`, height, role: 'img', 'aria-label': label },
    yTicks.map(([y, text]) => [
      svg('line', { class: 'grid', x1: left, x2: right, y1: toY(y), y2: toY(y) }),
      svg('text', { x: left - 6, y: toY(y) + 4, 'text-anchor': 'end' }, text),
    ]),
    ticks(xs, Math.min(width / 55, 12)).map(([x, text]) => [upright(x, 'grid'), svg('text', { x: toX(x), y: bottom + 16, 'text-anchor': 'middle' }, text)]),
    svg('text', { x: (left + right) / 2, y: height - 4, 'text-anchor': 'middle' }, xLabel),
    series.map((s, i) => [drawSeries(s, toX, toY), s.label && svg('text', { class: s.colour ?? 'blue', x: right - 4, y: top + 14 + 16 * i, 'text-anchor': 'end' }, s.label)]),
    kept && [shade(xs[0], Math.min(kept[0] ?? xs[0], xs[1])), shade(Math.max(kept[1] ?? xs[1], xs[0]), xs[1])],
    upright(rule, 'rule'), upright(cursor, 'cursor'));
}

/**
 * Makes a chart. Its show({label, series: [{x, y, sd, label, colour, names}], xLabel, ...}) draws it, and show(null) hides it.
 * @type {() => Part}
 */
export function chart() {
  const element = h('.chart', { hidden: true });
  let shown;
  let drawnWidth;
  const redraw = () => {
    drawnWidth = element.clientWidth;
    if (shown && drawnWidth > 0) fill(element, draw(shown, drawnWidth));
  };
  new ResizeObserver(() => element.clientWidth !== drawnWidth && requestAnimationFrame(redraw)).observe(element);
  element.show = (content) => {
    shown = content;
    element.hidden = !content;
    redraw();
    return element;
  };
  return element;
}
