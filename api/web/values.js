// The API's values: reading them from what people type, and comparing them.

/** @import { Json } from './types.js' */

const NUMBER_AND_UNIT = /^([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?)\s*[\p{L}°%][\p{L}\p{N}°/^·*-]*$/iu;
const KEYWORDS = ['and', 'or', 'not', 'true', 'false'];

/**
 * Reads a number, with a decimal point or comma. It gives NaN for anything else, and for 1,234, which may be either.
 * @type {(text: string) => number}
 */
export function parseNumber(text) {
  const plain = text.trim().replace('−', '-');
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(plain) || /^[-+]?[1-9]\d{0,2},\d{3}$/.test(plain)) return NaN;
  return Number(plain.replace(',', '.'));
}

/** @type {(text: string) => boolean} */
export const isNumber = (text) => Number.isFinite(parseNumber(text));

/** @type {(text: string) => boolean} */
export const isFormula = (text) => !/^[-+\d.,\s]*$/.test(text) && !isNumber(text) && !NUMBER_AND_UNIT.test(text.trim());

/**
 * Says what to write in place of a text that is no number.
 * @type {(text: string) => string}
 */
export function whyNoNumber(text) {
  if (text === '') return 'A number is needed here.';
  if (/^[-+]?\d+,\d{3}$/.test(text)) return `Write ${text.replace(',', '')} or ${text.replace(',', '.')}, whichever “${text}” means.`;
  const [, number] = text.match(NUMBER_AND_UNIT) ?? [];
  return number ? `Write the number alone, ${number}, in the units of your data.` : `“${text}” is not a number such as 0.25 or 1e-4.`;
}

/**
 * Lists the names in formulas, other than those of functions.
 * @type {(formulas: string[]) => string[]}
 */
export function namesIn(formulas) {
  const names = formulas.filter(isFormula).flatMap((formula) => formula.match(/(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()/g) ?? []);
  return [...new Set(names)].filter((name) => !KEYWORDS.includes(name));
}

/**
 * Makes an object of the pairs that have a value, or undefined if none has.
 * @type {(pairs: [string, any][]) => Json | undefined}
 */
export function objectOf(pairs) {
  const known = pairs.filter(([, value]) => value !== undefined);
  return known.length > 0 ? Object.fromEntries(known) : undefined;
}

/**
 * Drops the keys that have no value, and gives undefined if none is left.
 * @type {(object: Json) => Json | undefined}
 */
export const compact = (object) => objectOf(Object.entries(object));

/** @type {(list: any[]) => any[] | undefined} */
export const unlessEmpty = (list) => (list.length > 0 ? list : undefined);

/** @type {(value: any) => boolean} */
export const isObject = (value) => value?.constructor === Object;

/**
 * Gives the JSON merge patch that turns one value into another, or undefined if they are equal.
 * @type {(from: any, to: any) => any}
 */
export function mergePatch(from, to) {
  if (!isObject(from) || !isObject(to)) return JSON.stringify(from) === JSON.stringify(to) ? undefined : to ?? null;
  return objectOf(Object.keys({ ...from, ...to }).map((key) => [key, mergePatch(from[key], to[key])]));
}

/**
 * Gives what read gives, or undefined while what has been typed cannot be read.
 * @type {<T>(read: () => T) => T | undefined}
 */
export function ifReadable(read) {
  try {
    return read();
  } catch (problem) {
    if (problem.input) return undefined;
    throw problem;
  }
}
