// Routes. A view takes {id, signal} and returns its elements; the signal aborts when the user leaves it.

import { closeSession, openSession } from './api.js';
import { changeView } from './change.js';
import { alert, fill, h } from './dom.js';
import { datasetView, fitView } from './fit.js';
import { jobView } from './job.js';
import { listView } from './lists.js';
import { modelView } from './model.js';
import { simulateView } from './simulate.js';
import { token } from './token.js';
import { twinView } from './twin.js';

const details = new Map([['datasets', datasetView], ['models', modelView], ['jobs', jobView], ['twins', twinView]]);
const [main, signOut] = ['main', 'header button'].map((selector) => document.querySelector(selector));
let visit;

function viewOf(section, id, action) {
  if (section === 'jobs' && action === 'change') return changeView;
  if (section === 'simulate') return simulateView;
  if (!details.has(section)) return fitView;
  return id ? details.get(section) : ({ signal }) => listView(section, signal);
}

async function route() {
  const first = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [, section = '', id, action] = location.hash.split('/');
  for (const tab of document.querySelectorAll('nav a')) tab.ariaCurrent = tab.hash === `#/${section}` ? 'page' : null;
  let content;
  try {
    await openSession();
    content = await viewOf(section, id, action)({ id: id && decodeURIComponent(id), signal });
  } catch (problem) {
    content = [h('h1', {}, 'This cannot be shown'), alert(problem)];
  }
  if (signal.aborted) return;
  signOut.hidden = !token();
  fill(main, content);
  document.title = `${main.querySelector('h1').textContent} · fieldtwin`;
  if (!first) main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener('hashchange', route);
signOut.addEventListener('click', () => closeSession().then(() => location.reload(), (problem) => main.prepend(alert(problem))));
// A file dropped beside its target would otherwise replace the page.
for (const name of ['dragover', 'drop']) addEventListener(name, (event) => event.preventDefault());
route();
