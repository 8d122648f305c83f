// A field in which a stored dataset is chosen, or a new one uploaded.

import { get, upload } from './api.js';
import { h } from './dom.js';
import { choice, field, setOptions, wide } from './form.js';
import { date } from './format.js';

/** Makes the field. Its chosen() gives the dataset, if any. A new file is uploaded with meta. */
export function datasetPicker({ path, label, kind, none, first, meta = {}, hint }) {
  const select = choice([]);
  let datasets = first ? [first] : [];
  const list = (id) => setOptions(select, [['', none], ...datasets.map((d) => [d.id, `${d.name} (${date(d.created)})`])], id);
  const add = async () => {
    const [chosen] = file.files;
    file.value = '';
    const dataset = await upload('/v1/datasets', chosen, { meta }).catch((problem) => Promise.reject(Object.assign(problem, { input: select })));
    datasets.unshift(dataset);
    list(dataset.id);
    select.dispatchEvent(new Event('input', { bubbles: true }));
  };
  const file = h('input', { type: 'file', 'aria-label': `${label}: upload a file`, onchange: () => file.files.length > 0 && file.form.run(add) });
  const element = wide(field(path, label, select, hint));
  if (kind !== 'table') element.append(file); // a table's sensors must first be placed, as for a fit
  list(first?.id ?? '');
  get('/v1/datasets?limit=100').then(({ items }) => {
    datasets = [...datasets, ...items.filter((d) => d.kind === kind && !datasets.some(({ id }) => id === d.id))];
    list(select.value);
  }, (problem) => element.append(h('p.error', {}, problem.message)));
  return Object.assign(element, { chosen: () => datasets.find(({ id }) => id === select.value) });
}
