// The equations of a fit: one, or several to be compared.

/** @import { Context, Equation, Json, Part } from './types.js' */

import { aText, problemAt } from './controls.js';
import { fill, h } from './dom.js';
import { changed, field } from './fields.js';
import { button } from './form.js';
import { physicsCard } from './physics.js';
import { ifReadable } from './values.js';

/**
 * Makes a card for each physics of a spec. read() gives {physics}, or {candidates} once there are several, and check() refuses what is incomplete.
 * write(spec) starts afresh, and refresh() follows context(). The element beside goes at the top of the first card.
 * @type {(equations: Equation[], context: () => Context, beside: HTMLElement) => Part}
 */
export function candidateCards(equations, context, beside) {
  const list = h('.stack');
  const cards = () => [...list.children].map((wrapper) => wrapper.firstChild);
  const isComparison = () => cards().length > 1;
  const nameOf = (card) => card.name.control.read() ?? card.name.control.placeholder;

  const label = () => cards().forEach((card, i, all) => {
    const pde = card.select.value || 'equation';
    card.name.control.placeholder = all.slice(0, i).some((other) => other.select.value === pde) ? `${pde} ${i + 1}` : pde;
    card.parentNode.dataset.candidate = nameOf(card);
    card.name.hidden = card.drop.hidden = !isComparison();
    card.another.hidden = i < all.length - 1 || !card.equation();
    beside.hidden = isComparison();
    if (i === 0 && beside.parentNode !== card.top) card.top.append(beside);
  });
  const add = (given, name) => {
    const card = physicsCard(equations, { given, canLearn: true, context });
    card.name = field('name', 'Its name', aText()(name));
    card.drop = button('Remove this equation', () => {
      card.parentNode.remove();
      changed(list);
    });
    // A rival is most often the same rig with one thing changed.
    card.another = button('Compare with another equation', () => {
      add(ifReadable(card.read)).select.focus();
      changed(list);
    });
    card.top.append(card.name);
    card.append(h('.row', {}, card.another, card.drop));
    list.append(h('div', {}, card));
    return card;
  };

  list.addEventListener('input', label);
  list.write = ({ physics, candidates }) => {
    fill(list);
    for (const [name, given] of candidates ? Object.entries(candidates) : [[undefined, physics]]) add(given, name);
    label();
  };
  list.check = () => cards().forEach((card, i, all) => {
    if (!card.equation()) throw problemAt(card.select, 'Choose an equation.');
    if (all.slice(0, i).some((other) => nameOf(other) === nameOf(card))) throw problemAt(card.name.control, 'Another equation has this name.');
  });
  list.read = () => (isComparison() ? { candidates: Object.fromEntries(cards().map((card) => [nameOf(card), card.read()])) } : { physics: cards()[0].read() });
  list.refresh = () => cards().forEach((card) => card.refresh());
  return Object.assign(list, { isComparison });
}
