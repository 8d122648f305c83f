// The formulas of the user's own equation, for one field or for several.

/** @import { Json, Part } from './types.js' */

import { aText } from './controls.js';
import { h } from './dom.js';
import { changed, objectFields, wide } from './fields.js';
import { button } from './form.js';
import { compact } from './values.js';

const TERMS = ['diffusion', 'advection', 'advection_y', 'reaction', 'source'];

function fieldTerms(given) {
  const terms = objectFields('physics.equation', given);
  const name = terms.add('name', 'Field', aText());
  const boxes = TERMS.map((term) => wide(terms.add(term, term, aText('0'))));
  const drop = h('.row', {}, button('Remove this field', () => {
    const list = element.parentNode;
    element.remove();
    changed(list);
  }, { class: 'quiet' }));
  const element = h('.stack.tight', {}, h('.fields', {}, name, boxes), drop);
  return Object.assign(element, { name, drop, read: terms.read, formulas: () => boxes.map(({ control }) => control.value) });
}

/**
 * Makes the fields from a physics' equation, which read() gives back. fieldNames() is undefined for the one field u.
 * @type {(given: Json) => Part}
 */
export function termFields(given) {
  const list = h('.stack', {}, (given.fields ?? [{ name: 'u', ...given }]).map(fieldTerms));
  const all = () => [...list.children];
  const add = () => {
    list.append(fieldTerms({ name: ['v', 'w'][all().length - 1] ?? `u${all().length + 1}` }));
    changed(list);
  };
  const fieldNames = () => {
    const names = all().map(({ name }) => name.control.value.trim());
    return names.join() === 'u' ? undefined : names;
  };
  const refresh = () => all().forEach(({ name, drop }) => { [name.hidden, drop.hidden] = [!fieldNames(), all().length === 1]; });
  const element = h('.stack.tight', { 'data-field': 'physics.equation', oninput: refresh }, list, h('.row', {}, button('Add a coupled field', add)));
  refresh();
  return Object.assign(element, {
    fieldNames, formulas: () => all().flatMap((one) => one.formulas()),
    read: () => (fieldNames() ? { fields: all().map((one) => one.read()) } : compact(all()[0].read())),
  });
}
