// A job's video, plots and downloads, and the command that repeats it.

/** @import { Content, Job, Json } from './types.js' */

import { address } from './api.js';
import { card, h, more } from './dom.js';
import { actionButton } from './form.js';
import { bytes } from './format.js';
import { token } from './token.js';

const source = (job, { name }) => address('jobs', job.id, 'artifacts', name);
const ofType = (job, type) => job.artifacts.filter((artifact) => artifact.media_type === type);

/** The browser's own controls would lie over the axes, and on a phone over most of the picture. */
function controls(video) {
  const toggle = h('button', { type: 'button', onclick: () => (video.paused ? video.play() : video.pause()) }, 'Play');
  const seek = () => {
    video.pause();
    video.currentTime = slider.value * (video.duration || 0) * 0.999; // the very end would loop
  };
  const slider = h('input', { type: 'range', max: 1, step: 0.005, value: 0, 'aria-label': 'Place in the video', oninput: seek });
  for (const name of ['play', 'pause']) video.addEventListener(name, () => { toggle.textContent = video.paused ? 'Play' : 'Pause'; });
  video.addEventListener('timeupdate', () => { if (!video.paused) slider.value = video.currentTime / video.duration; });
  return h('.controls', {}, toggle, slider, video.requestFullscreen && h('button', { type: 'button', onclick: () => video.requestFullscreen() }, 'Enlarge'));
}

/** @type {(job: Job) => Content} */
export function videoCard(job) {
  const [[mp4], [gif]] = [ofType(job, 'video/mp4'), ofType(job, 'image/gif')];
  if (!gif) return null;
  const title = job.kind === 'simulate' ? 'Video' : 'Forecast';
  // The GIF shows while the server makes the MP4, and stays in a browser that has no H.264.
  const animation = h('img.picture', { src: source(job, gif), alt: 'The result as an animation' });
  if (!mp4) return card(title, animation);
  const autoplay = !matchMedia('(prefers-reduced-motion)').matches;
  const onloadedmetadata = () => { [animation.hidden, player.hidden] = [true, false]; };
  const video = h('video', { src: source(job, mp4), loop: true, playsinline: true, autoplay, 'aria-label': title, onloadedmetadata });
  video.muted = true;
  const player = h('.stack', { hidden: true }, video, controls(video));
  return card(title, animation, player);
}

/**
 * Links to a fit's report, if it has one.
 * @type {(job: Job) => Content}
 */
export const reportLink = (job) => job.artifacts.some(({ name }) => name === 'report.html')
  && h('a.button', { href: source(job, { name: 'report.html' }), target: '_blank' }, 'Report');

/** @type {(...jobs: Job[]) => Content} */
export function plotsCard(...jobs) {
  const plots = jobs.flatMap((job) => ofType(job, 'image/png').map((plot) =>
    h('a', { href: source(job, plot), target: '_blank' }, h('img.picture', { src: source(job, plot), alt: `The plot ${plot.name}` }))));
  return plots.length > 0 && card('Plots', plots);
}

/** @type {(...jobs: Job[]) => Content} */
export function downloadsCard(...jobs) {
  const links = jobs.flatMap((job) => [
    ...job.artifacts.map((artifact) => [h('a', { href: source(job, artifact), download: artifact.name }, artifact.name), artifact.bytes > 0 && bytes(artifact.bytes)]),
    [h('a', { href: address('jobs', job.id), download: `${job.kind}.json` }, `${job.kind}.json`), 'spec and result'],
  ]);
  const all = async () => {
    for (const [link] of links) {
      link.click();
      await new Promise((resolve) => { setTimeout(resolve, 250); }); // browsers drop downloads that come in a burst
    }
  };
  return card(null, h('.row', {}, h('h2', {}, 'Downloads'), actionButton('Download all', all)),
    h('ul.files', {}, links.map(([link, size]) => h('li', {}, link, ' ', h('small', {}, size)))));
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * Shows a POST as a curl command. The token is left to the environment, as commands get pasted in many places.
 * @type {(title: string, path: string, body: Json) => HTMLElement}
 */
export function curlBox(title, path, body) {
  const command = [
    `curl ${quoted(location.origin + path)}`,
    token() && '-H "Authorization: Bearer $FIELDTWIN_TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify(body))}`,
  ].filter(Boolean).join(' \\\n  ');
  const text = h('pre', {}, command);
  const copy = async (button) => {
    getSelection().selectAllChildren(text);
    // The clipboard's own interface exists only on loopback and over HTTPS.
    if (navigator.clipboard) await navigator.clipboard.writeText(command);
    else document.execCommand('copy');
    button.textContent = 'Copied';
  };
  return more(title, text, h('.row', {}, actionButton('Copy', copy)));
}
