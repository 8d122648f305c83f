// The marking of a crop, corners and masks on a clip. The marks live in fields, which do the same by keyboard.

/** @import { Part } from './types.js' */

import { fill, h, svg } from './dom.js';
import { changed } from './fields.js';
import { button } from './form.js';
import { ifReadable } from './values.js';

const CORNERS = ['top-left', 'top-right', 'bottom-right', 'bottom-left'];

const isPolygon = (points) => Array.isArray(points) && points.every((point) => point?.length === 2 && Array.from(point).every(Number.isFinite));
const outline = (points) => `M${points.join('L')}Z`;
const cornersOf = ([left, top, width, height]) => [[left, top], [left + width, top], [left + width, top + height], [left, top + height]];

function drawing({ width, height }, kept, masks, marked) {
  const size = Math.max(width, height) / 28;
  const mark = ([x, y], i) => [svg('circle', { cx: x, cy: y, r: size * 0.7 }), svg('text', { x, y, 'font-size': size }, i + 1)];
  return [
    kept && svg('path', { class: 'kept', d: outline(cornersOf([-width, -height, 3 * width, 3 * height])) + outline(kept) }),
    masks.map((points) => svg('path', { class: 'mask', d: outline(points) })),
    marked.map(mark),
  ];
}

/**
 * Makes the tools, and lays their marks over a player's screen. Until a tool is chosen, a finger on the picture scrolls the page.
 * Its redraw() follows the controls.
 * @type {(screen: HTMLElement, size: {width: number, height: number}, controls: {crop: Part, corners: Part, mask: Part}) => Part}
 */
export function framingTools(screen, size, { crop, corners, mask }) {
  const overlay = svg('svg', { viewBox: `0 0 ${size.width} ${size.height}`, preserveAspectRatio: 'none', 'aria-hidden': 'true' });
  const hint = h('small', { role: 'status' });
  // pending has the points of the corners or the mask that is being marked.
  let [tool, pending, dragStart] = [undefined, []];
  const masks = () => [ifReadable(mask.read)].flat().filter(isPolygon);
  const quad = () => [ifReadable(corners.read)].find((points) => isPolygon(points) && points.length === 4);

  const hints = {
    Crop: () => 'Drag over the part to keep.',
    Corners: () => (quad() && pending.length === 0 ? 'Click or tap to move the nearest corner.' : `Click or tap the domain’s ${CORNERS[pending.length]} corner.`),
    Mask: () => 'Click or tap round what is to be ignored. Press Mask again when it is done.',
  };
  const redraw = () => {
    const box = ifReadable(crop.read);
    fill(overlay, drawing(size, quad() ?? (box && cornersOf(box)), masks(), pending.length > 0 ? pending : quad() ?? []));
    fill(hint, hints[tool]?.() ?? 'Crop so that the picture spans the domain. If it was filmed at an angle, mark its corners.');
    for (const one of toolButtons) one.ariaPressed = String(one.textContent === tool);
    screen.dataset.tool = tool ?? '';
    clear.hidden = !box && !quad() && masks().length === 0;
  };
  const write = (...pairs) => {
    for (const [control, value] of pairs) control.write(value);
    changed(screen);
    redraw();
  };
  const choose = (name) => {
    [tool, pending] = [tool === name ? undefined : name, []];
    redraw();
  };
  const toolButtons = Object.keys(hints).map((name) => button(name, () => choose(name)));
  const clear = button('Clear', () => {
    [tool, pending] = [undefined, []];
    write([crop], [corners], [mask]);
  });

  const pixelAt = (event, perPixel = 1) => {
    const box = screen.getBoundingClientRect();
    const within = (share, side) => Math.round(Math.min(Math.max(share, 0), 1) * side * perPixel) / perPixel;
    return [within((event.clientX - box.left) / box.width, size.width), within((event.clientY - box.top) / box.height, size.height)];
  };
  const markCorner = (point) => {
    const points = quad() ?? pending;
    if (points === pending) pending.push(point);
    else {
      const distances = points.map(([x, y]) => Math.hypot(x - point[0], y - point[1]));
      points[distances.indexOf(Math.min(...distances))] = point;
    }
    if (points.length < 4) return;
    pending = [];
    write([corners, points], [crop]);
  };
  const markMask = (point) => {
    if (pending.push(point) >= 3) write([mask, [...masks().slice(0, pending.length > 3 ? -1 : undefined), pending]]);
  };
  screen.addEventListener('click', (event) => {
    ({ Corners: markCorner, Mask: markMask })[tool]?.(pixelAt(event, 10));
    redraw();
  });
  screen.addEventListener('pointerdown', (event) => {
    if (tool !== 'Crop' && (tool || event.pointerType !== 'mouse' || quad())) return;
    dragStart = { pixel: pixelAt(event), x: event.clientX, y: event.clientY };
    screen.setPointerCapture(event.pointerId);
  });
  screen.addEventListener('pointermove', (event) => {
    // A click that slips a little is no crop.
    if (!dragStart || Math.min(Math.abs(event.clientX - dragStart.x), Math.abs(event.clientY - dragStart.y)) < 8) return;
    const [from, to] = [dragStart.pixel, pixelAt(event)];
    const sides = [0, 1].map((axis) => Math.abs(to[axis] - from[axis]));
    if (Math.min(...sides) > 0) write([crop, [Math.min(from[0], to[0]), Math.min(from[1], to[1]), ...sides]], [corners]);
  });
  screen.addEventListener('lostpointercapture', () => {
    if (dragStart && tool) choose(undefined);
    dragStart = undefined;
  });

  screen.append(overlay);
  redraw();
  return Object.assign(h('.stack.tight', {}, h('.row', {}, toolButtons, clear), hint), { redraw });
}
