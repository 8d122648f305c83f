// A clip as it was filmed, to be played and scrubbed before it is framed.

/** @import { Dataset, Part } from './types.js' */

import { address, get } from './api.js';
import { oneOf } from './controls.js';
import { alert, fill, h } from './dom.js';
import { button } from './form.js';
import { resolved } from './format.js';

const MOST = { width: 520, height: 360 };

/** A clip plays at its own pace if its times look like seconds. */
function framesASecond(times) {
  const own = (times.length - 1) / (times.at(-1) - times[0]);
  return own >= 2 && own <= 120 ? own : 15;
}

const pause = (milliseconds) => new Promise((resolve) => { setTimeout(resolve, milliseconds); });

/**
 * Makes the player. Its screen holds the picture, and takes an overlay. time() gives that of the frame shown.
 * The frames are asked for only when the user wants them, as the server may have to read the file again.
 * @type {(dataset: Dataset) => Part}
 */
export function player({ id, original, video }) {
  const { source_width: width, source_height: height } = video;
  const picture = h('img', { src: address('datasets', id, 'preview'), alt: 'A frame of the clip' });
  const screen = h('.screen', {}, picture);
  Object.assign(screen.style, { maxWidth: `${Math.min(MOST.width, (MOST.height * width) / height)}px`, aspectRatio: `${width} / ${height}` });
  const slider = h('input', { type: 'range', max: video.longest_clip - 1, value: 0, 'aria-label': 'Frame' });
  const clip = oneOf(Array.from({ length: video.clips }, (_, i) => [i, `Clip ${i}`]), { 'aria-label': 'Clip' })();
  const [stamp, failure] = [h('output', {}, 'The first frame'), alert()];
  let [times, timesOf, shown, updating] = [];
  const route = (name, frame) => `${address('datasets', id, name)}?clip=${clip.value}${frame ? `&frame=${frame}` : ''}`;
  const wanted = () => (motion.ariaPressed === 'true' ? route('motion') : route('frame', slider.value));

  const catchUp = async () => {
    while (shown !== wanted()) {
      if (timesOf !== clip.value) {
        const asked = clip.value;
        stamp.value = 'Reading the clip…';
        ({ times } = await get(route('clip')));
        [timesOf, slider.max] = [asked, times.length - 1];
      }
      picture.src = shown = wanted();
      const frame = Number(slider.value);
      await picture.decode().catch(() => Promise.reject(new Error('This frame could not be fetched.')));
      const when = `t = ${resolved(times[frame], (times.at(-1) - times[0]) / times.length)}`;
      stamp.value = slider.ariaValueText = motion.ariaPressed === 'true' ? 'Bright is where things move' : when;
    }
  };
  // One request at a time: when it ends, go straight to wherever the slider is by then.
  const update = () => (updating ??= catchUp().then(() => fill(failure), (problem) => {
    [shown, stamp.value] = [];
    setPlaying(false);
    fill(failure, problem.message);
  }).finally(() => { updating = undefined; }));

  let playing;
  const setPlaying = (now) => { [playing, toggle.textContent] = now ? [{}, 'Pause'] : [undefined, 'Play']; };
  const play = async () => {
    motion.ariaPressed = 'false';
    setPlaying(true);
    const mine = playing;
    await update();
    for (const [first, start] = [Number(slider.value), performance.now()]; playing === mine && screen.isConnected;) {
      slider.value = Math.floor(first + (framesASecond(times) * (performance.now() - start)) / 1000) % times.length;
      await Promise.all([update(), pause(30)]);
    }
  };
  const hold = (showMotion) => {
    setPlaying(false);
    motion.ariaPressed = String(showMotion);
    update();
  };
  const toggle = button('Play', () => (playing ? setPlaying(false) : play()));
  const motion = button('Motion', () => hold(motion.ariaPressed !== 'true'), { 'aria-pressed': 'false', title: 'Show where things move' });
  for (const control of [slider, clip]) control.addEventListener('input', () => hold(false));

  // Without its file, a dataset has only the frames that were kept, which may not span the picture.
  const element = h('.stack.tight', {}, screen, original && [h('.controls', {}, toggle, slider, motion), h('.row', {}, stamp, video.clips > 1 && h('div', {}, clip))], failure);
  const time = async () => {
    await update();
    return times?.[slider.value];
  };
  return Object.assign(element, { screen, time });
}
