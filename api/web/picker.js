// A control in which a stored dataset is chosen, or a new one uploaded.

/** @import { Control, Json } from './types.js' */

import { address, get, remove, upload } from './api.js';
import { oneOf, problemAt, setOptions } from './controls.js';
import { h } from './dom.js';
import { fileInput } from './drop.js';
import { changed } from './fields.js';
import { date } from './format.js';

/**
 * Its value is an id, and its chosen() gives that dataset once it is known. A new file is uploaded with meta.
 * @type {(options: {kind: string, label: string, none: string, meta?: Json}) => Control}
 */
export const datasetPicker = ({ kind, label, none, meta = {} }) => (id) => {
  const select = oneOf([['', none]], { 'aria-label': label })(id);
  let datasets = [];
  const list = (chosen) => {
    setOptions(select, [['', none], ...datasets.map((d) => [d.id, `${d.name} (${date(d.created)})`])], chosen);
    changed(select);
  };
  const add = async (chosen) => {
    const dataset = await upload('/v1/datasets', chosen, { meta }).catch((problem) => Promise.reject(problemAt(select, problem.message)));
    if (dataset.kind !== kind) {
      await remove(address('datasets', dataset.id));
      throw problemAt(select, `“${chosen.name}” holds a ${dataset.kind}, and a ${kind} is needed here.`);
    }
    datasets.unshift(dataset);
    list(dataset.id);
  };
  const file = fileInput((chosen) => file.form.run(() => add(chosen)), { 'aria-label': `${label}: upload a file` });
  // A table's sensors must first be placed, as for a fit.
  const element = h('.stack.tight', {}, select, kind !== 'table' && file);
  const given = id && get(address('datasets', id)).catch(() => undefined); // it may have been deleted
  Promise.all([given, get('/v1/datasets?limit=100')]).then(([first, { items }]) => {
    datasets = [...new Map([...datasets, first, ...items].filter((d) => d?.kind === kind).map((d) => [d.id, d])).values()];
    list(select.value);
  }, (problem) => element.append(h('p.error', {}, problem.message)));
  return Object.assign(element, { read: select.read, chosen: () => datasets.find((d) => d.id === select.value) });
};
