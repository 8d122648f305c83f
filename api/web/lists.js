// The lists of datasets, models, jobs and twins.

import { address, get, isFinal, remove } from './api.js';
import { card, fill, h, link, table, tableRow } from './dom.js';
import { actionButton } from './form.js';
import { capital, count, date, number, percent } from './format.js';
import { oneLine } from './summary.js';

export const stateBadge = ({ state }) => h(`span.state.${state}`, {}, state);

export const jobTitle = ({ kind, spec }) => [capital(kind), spec[kind].physics?.pde].filter(Boolean).join(': ');

export const modelTitle = ({ spec }) => `Model: ${spec.train.physics.pde}`;

export const twinTitle = ({ physics }) => `Twin: ${physics.pde}`;

const estimates = (parameters) => Object.entries(parameters ?? {}).map(([name, { estimate }]) => `${name} ${number(estimate)}`).join(', ');

const LISTS = {
  datasets: {
    headings: ['File', 'Holds'],
    cells: (dataset) => [dataset.name || dataset.id, oneLine(dataset)],
    empty: 'Every file that you upload is listed here.',
  },
  models: {
    headings: ['Model', 'Network', 'Learned'],
    cells: (model) => [modelTitle(model), model.spec.train.network, estimates(model.info.parameters)],
    empty: 'Fitting a video makes a model, which can forecast other clips.',
  },
  jobs: {
    headings: ['Job', 'State', 'Learned'],
    cells: (job) => [jobTitle(job), [stateBadge(job), job.state === 'running' && ` ${percent(job.progress.fraction)}`], estimates(job.result?.parameters)],
    empty: 'Fits, forecasts and simulations are listed here.',
  },
  twins: {
    headings: ['Twin', 'Takes', 'Latest'],
    cells: (twin) => [twinTitle(twin), twin.sensors ? count(twin.sensors.length, 'sensor') : 'frames', twin.time !== null && `t = ${number(twin.time, 12)}`],
    empty: 'A twin keeps a finished fit up to date as new readings come. Start one from the fit’s page.',
  },
};

/** Deletes after asking. By default it then goes to the list. */
export function deleteButton(kind, id, onDeleted = () => { location.hash = `#/${kind}`; }) {
  return actionButton('Delete', async (button) => {
    if (!confirm(`Delete this ${kind.slice(0, -1)} for good?`)) return;
    await remove(address(kind, id));
    onDeleted(button);
  }, 'quiet');
}

export async function listView(kind, signal) {
  const { headings, cells, empty } = LISTS[kind];
  const list = table([...headings, 'Created', ''], [], 'list');
  const rowOf = (item) => {
    const [title, ...rest] = cells(item);
    const row = tableRow([link(kind, item.id, title), ...rest, h('span.muted', {}, date(item.created)), deleteButton(kind, item.id, () => row.remove())]);
    if (kind === 'jobs' && !isFinal(item)) keepFresh(row, item.id, cells, signal);
    return row;
  };
  let next = '';
  const loadPage = async () => {
    const page = await get(`${address(kind)}?after=${encodeURIComponent(next)}`);
    list.querySelector('tbody').append(...page.items.map(rowOf));
    next = page.next;
    older.hidden = !next;
  };
  const older = h('.row', {}, actionButton('Show older ones', loadPage));
  await loadPage();
  const none = h('p', {}, 'There are none yet. ', empty, ' ', h('a', { href: '#/' }, 'Fit a file'));
  return [h('h1', {}, capital(kind)), card(null, list.querySelector('td') ? [list, older] : none)];
}

/** Updates a job's row until the job has ended. */
async function keepFresh(row, id, cells, signal) {
  for (let job; !job || !isFinal(job);) {
    await new Promise((resolve) => { setTimeout(resolve, 2000); });
    job = !signal.aborted && (await get(address('jobs', id)).catch(() => null));
    if (!job) return;
    cells(job).forEach((cell, i) => i > 0 && fill(row.cells[i], cell));
  }
}
