// The place where a file is dropped or chosen.

/** @import { Part } from './types.js' */

import { fill, h } from './dom.js';

/** @type {(onFile: (file: File) => void, attributes?: {[name: string]: string}) => HTMLElement} */
export function fileInput(onFile, attributes) {
  const onchange = () => {
    const [file] = input.files;
    input.value = '';
    if (file) onFile(file);
  };
  const input = h('input', { type: 'file', onchange, ...attributes });
  return input;
}

/**
 * A file may be dropped anywhere on the page. The zone's shrink() makes room once there is one.
 * @type {(onFile: (file: File) => void, signal: AbortSignal) => Part}
 */
export function dropZone(onFile, signal) {
  const prompt = h('strong', {}, 'Drop a video or a sensor file here, or choose one');
  const element = h('label.drop', {}, fileInput(onFile), prompt,
    h('small', {}, 'MP4, MOV, WebM, AVI, GIF, TIFF, a zip of frames, .npz or .npy · CSV, .xlsx or a logger’s text · a Gmsh mesh'));
  addEventListener('dragover', () => element.classList.add('over'), { signal });
  for (const name of ['dragleave', 'drop']) addEventListener(name, () => element.classList.remove('over'), { signal });
  addEventListener('drop', ({ dataTransfer: { files: [file] } }) => file && onFile(file), { signal });
  element.shrink = () => {
    element.classList.add('chosen');
    fill(prompt, 'Choose another file');
  };
  return element;
}
