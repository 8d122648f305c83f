// A field on triangles, as a colour map.

/** @import { Part } from './types.js' */

import { extend, NO_RANGE, padded } from './chart.js';
import { h } from './dom.js';
import { number } from './format.js';

const STOPS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const SIDE = 460;

function colour(position) {
  const scaled = Math.min(Math.max(position, 0), 1) * (STOPS.length - 1);
  const i = Math.min(Math.floor(scaled), STOPS.length - 2);
  return STOPS[i].map((from, channel) => from + (scaled - i) * (STOPS[i + 1][channel] - from));
}

const SHADES = Array.from({ length: 256 }, (_, i) => [...colour(i / 255), 255]);

/** Calls visit for each pixel that a triangle covers, with the weights of its second and third corners. */
function cover(u, v, corners, width, visit) {
  const [a, b, c] = corners;
  const area = (u[b] - u[a]) * (v[c] - v[a]) - (u[c] - u[a]) * (v[b] - v[a]);
  for (let y = Math.ceil(Math.min(v[a], v[b], v[c])); y <= Math.max(v[a], v[b], v[c]); y++) {
    for (let x = Math.ceil(Math.min(u[a], u[b], u[c])); x <= Math.max(u[a], u[b], u[c]); x++) {
      const second = ((x - u[a]) * (v[c] - v[a]) - (u[c] - u[a]) * (y - v[a])) / area;
      const third = ((u[b] - u[a]) * (y - v[a]) - (x - u[a]) * (v[b] - v[a])) / area;
      if (Math.min(second, third, 1 - second - third) > -1e-9) visit(y * width + x, second, third);
    }
  }
}

/**
 * Makes a map of points (x0, y0, x1, y1, ...). Its show(values, [low, high]) paints it.
 * @type {(title: string, points: Float64Array, triangles: Float64Array | Int32Array) => Part}
 */
export function colourMap(title, points, triangles) {
  const [xs, ys] = [0, 1].map((axis) => points.filter((_, i) => i % 2 === axis));
  const [[x0, x1], [y0, y1]] = [extend(NO_RANGE, xs), extend(NO_RANGE, ys)];
  const [width, height] = [x1 - x0, y1 - y0].map((side) => Math.max(40, Math.round((SIDE * side) / Math.max(x1 - x0, y1 - y0))));
  const u = xs.map((x) => ((x - x0) / (x1 - x0)) * width - 0.5);
  const v = ys.map((y) => ((y1 - y) / (y1 - y0)) * height - 0.5);
  const canvas = h('canvas', { width, height, role: 'img', 'aria-label': title });
  const [lowest, highest] = [h('span'), h('span')];
  const element = h('figure.map', {},
    h('figcaption', {}, title, h('span.muted', {}, ` · x from ${number(x0)} to ${number(x1)}, y from ${number(y0)} to ${number(y1)}`)),
    canvas, h('.bar', {}, lowest, h('div'), highest));
  element.show = (values, range) => {
    const [low, high] = padded(range, 0);
    const image = new ImageData(width, height);
    for (let t = 0; t < triangles.length; t += 3) {
      const corners = triangles.subarray(t, t + 3);
      const [a, b, c] = [values[corners[0]], values[corners[1]], values[corners[2]]];
      cover(u, v, corners, width, (pixel, second, third) => {
        const level = Math.round((255 * (a + second * (b - a) + third * (c - a) - low)) / (high - low));
        image.data.set(SHADES[Math.min(Math.max(level, 0), 255)], 4 * pixel);
      });
    }
    canvas.getContext('2d').putImageData(image, 0, 0);
    [lowest.textContent, highest.textContent] = [number(low, 3), number(high, 3)];
  };
  return element;
}
