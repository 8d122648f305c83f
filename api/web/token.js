// The access token, which is kept for this tab only.

import { h } from './dom.js';

/** @type {() => string | null} */
export const token = () => sessionStorage.getItem('token');

/** @type {() => void} */
export const forgetToken = () => sessionStorage.removeItem('token');

let asking;

/**
 * Resolves when the user has entered a token. Requests that wait at the same time share one dialog.
 * @type {() => Promise<void>}
 */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const input = h('input', { type: 'password', id: 'token', required: true, pattern: '[ -~]+', autocomplete: 'current-password' });
    const accept = (event) => {
      event.preventDefault();
      sessionStorage.setItem('token', input.value.trim());
      dialog.remove();
      asking = undefined;
      resolve();
    };
    const dialog = h('dialog', { 'aria-label': 'Token', onclose: () => dialog.showModal() },
      h('form.card', { onsubmit: accept },
        h('h2', {}, 'This server needs its token'),
        token() && h('p.alert', { role: 'alert' }, 'That token was not accepted.'),
        h('.field', {}, h('label', { for: 'token' }, 'Token'), input, h('small', {}, 'The one that the server was started with.')),
        h('.row', {}, h('button.primary', {}, 'Continue'))));
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}
