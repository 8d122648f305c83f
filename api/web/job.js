// A job: its progress while it runs, and then its results.

/** @import { View } from './types.js' */

import { address, follow, get, isFinal, post } from './api.js';
import { chart } from './chart.js';
import { alert, card, fill, h, inputLinks, link, more } from './dom.js';
import { evidenceCard } from './evidence.js';
import { fieldCard } from './field.js';
import { curlBox, downloadsCard, plotsCard, reportLink, videoCard } from './files.js';
import { actionButton } from './form.js';
import { capital, date, duration } from './format.js';
import { deleteButton, jobTitle, stateBadge } from './lists.js';
import { planForm } from './plan.js';
import { twinButton } from './twin.js';
import { verdictCard } from './verdict.js';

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

function progressText({ state, waiting, started, parts, progress: { fraction, stage, step, steps } }) {
  if (waiting) return capital(waiting);
  if (parts) return `${parts.filter(isFinal).length} of ${parts.length} equations fitted`;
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
  const { model = job.result?.model, job: planned } = job.spec[job.kind];
  const done = job.state === 'succeeded';
  const related = [
    date(job.created), done && `${duration(job.result.compute_seconds)} of computing`, inputLinks(job),
    model && link('models', model, 'its model, for more forecasts'), (job.follows ?? planned) && link('jobs', job.follows ?? planned, 'its fit'),
    job.followed_by && link('jobs', job.followed_by, 'its forecast'), job.rerun_of && link('jobs', job.rerun_of, 'the job that it changes'),
  ];
  return [
    h('.row', {}, h('h1', {}, jobTitle(job)), h('span', { role: 'status' }, stateBadge(job))),
    h('p.muted', {}, related.filter(Boolean).map((part, i) => [i > 0 && ' · ', part])),
    h('.row', {}, h('a.button', { href: `#/jobs/${job.id}/change` }, 'Change and run again'), reportLink(job),
      done && (job.kind === 'train' || job.kind === 'assimilate') && twinButton({ job: job.id }), isFinal(job) && deleteButton('jobs', job.id)),
  ];
}

/** A forecast has its model's units. */
async function unitsOf(job) {
  const { physics, model } = job.spec[job.kind];
  return physics?.units ?? (model && (await get(address('models', model)).catch(() => undefined))?.spec.train.physics.units);
}

/** @type {View} */
export async function jobView({ id, signal }) {
  const [first, request, { items: equations }] = await Promise.all([get(address('jobs', id)), get(address('jobs', id, 'request')), get('/v1/pdes')]);
  const [head, verdict, live, results] = [h('.stack'), h('.stack'), h('.stack'), h('.stack')];
  let shownState;
  const showHead = (job) => job.state !== shownState && fill(head, heading(job)) && (shownState = job.state);
  const run = async () => {
    const job = await watch(first, live, signal, showHead);
    if (job.state !== 'succeeded') return;
    const [spec, units] = [job.spec[job.kind], await unitsOf(job)];
    const plan = job.kind === 'assimilate' && spec.physics.mesh && card(null, more('Where should more sensors go?', planForm(job, {}, undefined, signal)));
    const evidence = evidenceCard(job.result);
    const showResults = (...jobs) => fill(results, videoCard(jobs[0]), fieldCard(jobs[0], units), evidence, plotsCard(...jobs), plan, downloadsCard(...jobs));
    fill(verdict, verdictCard(job.result, spec, equations));
    showResults(job);
    const forecast = job.followed_by && (await watch(await get(address('jobs', job.followed_by)), live, signal));
    if (forecast?.state === 'succeeded') showResults(forecast, job);
  };
  run().catch((problem) => fill(live, alert(problem)));
  return [head, verdict, live, results, card(null, curlBox('This job as a curl command', '/v1/jobs', request))];
}
