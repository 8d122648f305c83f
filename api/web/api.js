// The HTTP API. A refusal is thrown as a Problem.

/** @import { Job, Json } from './types.js' */

import { askForToken, forgetToken, token } from './token.js';

/** A refusal, with the field at fault or the records that are in the way. */
export class Problem extends Error {
  constructor({ detail, field, status, in_the_way: inTheWay }) {
    super(detail);
    Object.assign(this, { field, status, inTheWay });
  }
}

// Only XMLHttpRequest reports an upload's progress.
function attempt(method, path, { body, headers, type = 'text', onProgress }) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = type;
    for (const [name, value] of Object.entries(headers ?? {})) request.setRequestHeader(name, value);
    if (token()) request.setRequestHeader('Authorization', `Bearer ${token()}`);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Problem({ detail: 'The server cannot be reached, or broke off the request.' }));
    request.send(body);
  });
}

async function send(method, path, options = {}) {
  let reply;
  while ((reply = await attempt(method, path, options)).status === 401) {
    await askForToken();
    await attempt('POST', '/v1/session', {});
  }
  if (reply.status < 400) return reply.response;
  const text = typeof reply.response === 'string' ? reply.response : new TextDecoder().decode(reply.response);
  const isProblem = reply.getResponseHeader('Content-Type')?.includes('json');
  throw new Problem(isProblem ? JSON.parse(text) : { detail: `The server answered ${reply.status}.`, status: reply.status });
}

/**
 * Trades the token for a cookie, with which videos, pictures, downloads and events load by their plain addresses.
 * @type {() => Promise<string>}
 */
export const openSession = () => send('POST', '/v1/session');

/**
 * Ends the cookie, and forgets the token.
 * @type {() => Promise<void>}
 */
export const closeSession = () => attempt('DELETE', '/v1/session', {}).then(forgetToken);

/** @type {(...parts: string[]) => string} */
export const address = (...parts) => `/v1/${parts.map(encodeURIComponent).join('/')}`;

/** @type {(path: string) => Promise<Json>} */
export const get = async (path) => JSON.parse(await send('GET', path));

/** @type {(path: string) => Promise<string>} */
export const remove = (path) => send('DELETE', path);

/** @type {(path: string, value?: Json) => Promise<Json>} */
export async function post(path, value) {
  return JSON.parse(await send('POST', path, { body: JSON.stringify(value), headers: { 'Content-Type': 'application/json' } }));
}

/** @type {(path: string, start: number, length: number) => Promise<ArrayBuffer>} */
export const range = (path, start, length) => send('GET', path, { type: 'arraybuffer', headers: { Range: `bytes=${start}-${start + length - 1}` } });

/** @type {(path: string, file: File, options?: {meta?: Json, onProgress?: (share: number) => void}) => Promise<Json>} */
export async function upload(path, file, { meta, onProgress } = {}) {
  const body = new FormData();
  if (meta) body.append('meta', JSON.stringify(meta));
  body.append('file', file);
  return JSON.parse(await send('POST', path, { body, onProgress }));
}

/** @type {(job: Job) => boolean} */
export const isFinal = (job) => job.state !== 'queued' && job.state !== 'running';

/**
 * Calls onChange until the job has ended, and returns it then. Once the signal aborts it never returns.
 * @type {(job: Job, signal: AbortSignal, onChange: (job: Job) => void) => Promise<Job>}
 */
export async function follow(job, signal, onChange) {
  while (!isFinal(job)) {
    await new Promise((resolve) => {
      if (signal.aborted) return;
      const events = new EventSource(address('jobs', job.id, 'events'));
      const end = (pause) => {
        events.close();
        setTimeout(resolve, pause);
      };
      signal.addEventListener('abort', () => events.close());
      events.addEventListener('progress', (event) => onChange(JSON.parse(event.data)));
      events.addEventListener('done', () => end(0));
      events.addEventListener('error', () => end(1000));
    });
    // A server that is restarting will be back, and the job with it.
    job = await get(address('jobs', job.id)).catch((error) => (error.status < 500 ? Promise.reject(error) : job));
    onChange(job);
  }
  return job;
}
