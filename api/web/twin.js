// A live twin.

import { post } from './api.js';
import { h } from './dom.js';
import { actionButton } from './form.js';

export const twinButton = (job) => actionButton('Start a live twin', async () => {
  location.hash = `#/twins/${(await post('/v1/twins', { job: job.id })).id}`;
});

export const twinView = ({ id }) => h('h1', {}, id);
