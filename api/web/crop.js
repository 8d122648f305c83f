// A video's first frame, on which a crop can be dragged. The crop's own field does the same by keyboard.

import { address } from './api.js';
import { h } from './dom.js';

const MOST = { width: 520, height: 340 };

/** Makes the picture. Its mark(crop) shows a crop; onDrag, if given, gets each dragged one, or undefined after a click. */
export function cropPicture(dataset, onDrag) {
  const { source_width: width, source_height: height } = dataset.video;
  const frame = h('div', { hidden: true });
  const element = h('.crop', {}, h('img', { src: address('datasets', dataset.id, 'preview'), alt: 'The first frame' }), frame);
  element.style.maxWidth = `${Math.min(MOST.width, (MOST.height * width) / height)}px`;
  element.style.aspectRatio = `${width} / ${height}`;
  element.mark = (crop) => {
    frame.hidden = !crop;
    ['left', 'top', 'width', 'height'].forEach((side, i) => { frame.style[side] = `${(100 * crop?.[i]) / (i % 2 ? height : width)}%`; });
  };
  element.mark(dataset.meta.crop);
  if (!onDrag) {
    Object.assign(element.style, { cursor: 'auto', touchAction: 'auto' });
    return element;
  }
  const pixelAt = (event) => {
    const box = element.getBoundingClientRect();
    const within = (share, side) => Math.round(Math.min(Math.max(share, 0), 1) * side);
    return [within((event.clientX - box.left) / box.width, width), within((event.clientY - box.top) / box.height, height)];
  };
  let start;
  const drag = (event) => {
    if (!start) return;
    const end = pixelAt(event);
    const crop = [Math.min(start[0], end[0]), Math.min(start[1], end[1]), Math.abs(end[0] - start[0]), Math.abs(end[1] - start[1])];
    onDrag(Math.min(crop[2], crop[3]) > 1 ? crop : undefined);
  };
  element.addEventListener('pointerdown', (event) => {
    start = pixelAt(event);
    element.setPointerCapture(event.pointerId);
    drag(event);
  });
  element.addEventListener('pointermove', drag);
  element.addEventListener('lostpointercapture', () => { start = undefined; });
  return element;
}
