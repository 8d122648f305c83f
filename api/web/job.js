// A job: its progress while it runs, and then its results.

import { address, follow, get, isFinal, post } from './api.js';
import { chart } from './chart.js';
import { alert, card, fill, h, link } from './dom.js';
import { evidenceCard, parametersCard } from './evidence.js';
import { fieldCard } from './field.js';
import { curlBox, downloadsCard, plotsCard, videoCard } from './files.js';
import { actionButton } from './form.js';
import { capital, date, duration } from './format.js';
import { deleteButton, jobTitle, stateBadge } from './lists.js';
import { twinButton } from './twin.js';

/** Remembers that a training is to be followed by a forecast of some frames. */
export const planForecast = (job, steps) => localStorage.setItem(`forecast ${job.id}`, steps);

/** Starts the planned forecast, if there is one. The key makes a second visit find the same job. */
function plannedForecast(job) {
  const steps = localStorage.getItem(`forecast ${job.id}`);
  if (steps === null) return null;
  const { dataset, sensors } = job.spec.train;
  return post('/v1/jobs', { forecast: { model: job.result.model, dataset, sensors, steps: Number(steps) } }, { 'Idempotency-Key': `page-${job.id}` });
}

function lossChart(points) {
  if (!(points?.length > 1)) return null;
  const held = points.filter((point) => point.held_out != null);
  const series = [
    { label: 'training', x: points.map(({ step }) => step), y: points.map(({ train }) => train) },
    { label: 'withheld', colour: 'orange', x: held.map(({ step }) => step), y: held.map((point) => point.held_out) },
  ].filter(({ x }) => x.length > 0);
  // The first steps are so high that they would flatten the rest.
  const later = series.flatMap(({ y }) => y.slice(Math.floor(y.length / 10)));
  const [low, high] = [Math.min(...later), Math.max(...later)];
  return { label: 'The loss so far', xLabel: 'training step', series, yRange: [low, high + (high - low) / 4] };
}

function progressText({ state, started, progress: { fraction, stage, step, steps } }) {
  if (state === 'queued') return 'Waiting for a worker';
  const elapsed = (Date.now() - new Date(started)) / 1000;
  const left = fraction > 0.05 && elapsed > 2 && `about ${duration(Math.ceil((elapsed * (1 - fraction)) / fraction))} left`;
  return [capital(stage || 'working'), steps > 0 && `step ${step ?? 0} of ${steps}`, left].filter(Boolean).join(' · ');
}

/** Shows a job's progress in holder until it has ended, and returns it then. */
async function watch(job, holder, signal, onChange) {
  const [text, bar, loss] = [h('h2'), h('progress', { 'aria-label': 'Progress' }), chart()];
  const show = (now) => {
    fill(text, progressText(now));
    bar.value = now.progress.fraction;
    loss.show(lossChart(now.progress.loss));
    onChange?.(now);
  };
  show(job);
  const cancel = actionButton('Cancel', () => post(address('jobs', job.id, 'cancel')));
  if (!isFinal(job)) fill(holder, card(null, h('.row', {}, text, cancel), bar, loss));
  const ended = await follow(job, signal, show);
  fill(holder,
    ended.error && alert({ message: `The ${ended.kind} job failed: ${ended.error}` }),
    ended.state === 'canceled' && card(null, h('p', {}, `The ${ended.kind} job was cancelled.`), loss));
  return ended;
}

function heading(job) {
  const { dataset, model = job.result?.model } = job.spec[job.kind];
  const done = job.state === 'succeeded';
  return [
    h('.row', {}, h('h1', {}, jobTitle(job)), h('span', { role: 'status' }, stateBadge(job)),
      done && (job.kind === 'train' || job.kind === 'assimilate') && twinButton({ job: job.id }), isFinal(job) && deleteButton('jobs', job.id)),
    h('p.muted', {}, date(job.created), done && ` · ${duration(job.result.compute_seconds)} of computing`,
      dataset && [' · ', link('datasets', dataset, 'its dataset')], model && [' · ', link('models', model, 'its model, for more forecasts')]),
  ];
}

export async function jobView({ id, signal }) {
  const [first, { items: equations }] = await Promise.all([get(address('jobs', id)), get('/v1/pdes')]);
  const [head, estimates, live, results] = [h('.stack'), h('.stack'), h('.stack'), h('.stack')];
  let shownState;
  const showHead = (job) => job.state !== shownState && fill(head, heading(job)) && (shownState = job.state);
  const showResults = (job, ...later) => {
    const last = later[0] ?? job;
    fill(results, videoCard(last), fieldCard(last), evidenceCard(job.result), plotsCard(...later, job), downloadsCard(...later, job));
  };
  const run = async () => {
    const job = await watch(first, live, signal, showHead);
    if (job.state !== 'succeeded') return;
    fill(estimates, parametersCard(job.result.parameters, equations.find(({ name }) => name === job.spec[job.kind].physics?.pde)));
    showResults(job);
    const planned = await plannedForecast(job);
    const forecast = planned && (await watch(planned, live, signal));
    if (forecast?.state === 'succeeded') showResults(job, forecast);
  };
  run().catch((problem) => fill(live, alert(problem)));
  return [head, estimates, live, results, card(null, curlBox('This job as a curl command', '/v1/jobs', first.spec))];
}
