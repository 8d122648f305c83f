// The lists of datasets, models, jobs and twins.

/** @import { Content, Job, Json } from './types.js' */

import { address, get, isFinal, remove } from './api.js';
import { card, fill, h, inputLinks, link, table, tableRow } from './dom.js';
import { actionButton } from './form.js';
import { capital, count, date, number, percent } from './format.js';
import { oneLine } from './summary.js';
import { briefVerdict } from './verdict.js';

/** @type {(job: Job) => HTMLElement} */
export const stateBadge = ({ state }) => h(`span.state.${state}`, {}, state);

/** @type {(job: Job) => string} */
export const jobTitle = ({ kind, spec }) => [capital(kind), spec[kind]?.physics?.pde ?? Object.keys(spec[kind]?.candidates ?? {}).join(', ')].filter(Boolean).join(': ');

/** @type {(model: Json) => string} */
export const modelTitle = ({ spec }) => `Model: ${spec.train.physics.pde}`;

/** @type {(twin: Json) => string} */
export const twinTitle = ({ physics }) => `Twin: ${physics.pde}`;

const LISTS = {
  datasets: {
    headings: ['File', 'Holds'],
    cells: (dataset) => [dataset.name || dataset.id, oneLine(dataset)],
    empty: 'Every file that you upload is listed here.',
  },
  models: {
    headings: ['Model', 'File', 'Verdict'],
    cells: (model) => [modelTitle(model), inputLinks(model), briefVerdict(model.info, model.spec.train.physics.units)],
    empty: 'Fitting a video makes a model, which can forecast other clips.',
  },
  jobs: {
    headings: ['Job', 'File', 'State', 'Verdict'],
    cells: (job) => [
      jobTitle(job), inputLinks(job), [stateBadge(job), job.state === 'running' && ` ${percent(job.progress.fraction)}`],
      job.waiting ?? briefVerdict(job.result, job.spec[job.kind]?.physics?.units),
    ],
    empty: 'Fits, forecasts and simulations are listed here.',
  },
  twins: {
    headings: ['Twin', 'File', 'Takes', 'Latest', 'Verdict'],
    cells: (twin) => [
      twinTitle(twin), inputLinks(twin), twin.sensors ? count(twin.sensors.length, 'sensor') : 'frames', twin.time !== null && `t = ${number(twin.time, 12)}`,
      briefVerdict({ parameters: twin.parameters }, twin.physics.units),
    ],
    empty: 'A twin keeps a finished fit up to date as new readings come. Start one from the fit’s page.',
  },
};

/**
 * Deletes after asking. By default it then goes to the list.
 * @type {(kind: string, id: string, onDeleted?: () => void) => HTMLElement}
 */
export function deleteButton(kind, id, onDeleted = () => { location.hash = `#/${kind}`; }) {
  return actionButton('Delete', async () => {
    if (!confirm(`Delete this ${kind.slice(0, -1)} for good?`)) return;
    await remove(address(kind, id));
    onDeleted();
  }, 'quiet');
}

/** @type {(kind: string, signal: AbortSignal) => Promise<Content>} */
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
