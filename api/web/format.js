// Numbers and dates as people read them.

/** @type {(value?: number, digits?: number) => string | null} */
export function number(value, digits = 4) {
  if (value == null) return null;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 10 ** Math.max(6, digits))) return Number(value.toPrecision(digits)).toExponential().replace('e+', 'e');
  return String(Number(value.toPrecision(digits)));
}

/**
 * Writes a value with enough digits to show differences of the given size.
 * @type {(value: number, step: number) => string}
 */
export function resolved(value, step) {
  const needed = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 1;
  return number(value, Number.isFinite(needed) ? Math.min(Math.max(needed, 3), 15) : 6);
}

/** @type {(share?: number) => string | null} */
export const percent = (share) => (share == null ? null : `${number(100 * share, share < 0.1 ? 2 : 3)}%`);

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

/** @type {(n: number) => string} */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 4);
  return `${number(n / 1000 ** power, 3)} ${['bytes', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

/** @type {(seconds: number) => string} */
export function duration(seconds) {
  if (seconds < 90) return `${number(Math.max(seconds, 0.001), 2)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600, 2)} h`;
}

/** @type {(stamp: string) => string} */
export const date = (stamp) => new Date(stamp).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** @type {(text: string) => string} */
export const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** @type {(text: string, unit?: string) => string} */
export const withUnit = (text, unit) => (unit ? `${text} ${unit}` : text);

/** @type {(caption: string, unit?: string) => string} */
export const labelled = (caption, unit) => (unit ? `${caption} (${unit})` : caption);

/**
 * Cuts names to a length, and keeps of each the part where it first differs from the others.
 * @type {(names: string[], most: number) => string[]}
 */
export function shortNames(names, most) {
  const shared = (a, b) => [...a].findIndex((letter, i) => letter !== [...b][i]);
  return names.map((name) => {
    const letters = [...name];
    if (letters.length <= most) return name;
    const differs = Math.max(0, ...names.map((other) => shared(name, other)));
    const start = differs < most - 2 ? 0 : Math.min(differs - 4, letters.length - most + 1);
    return `${start > 0 ? '…' : ''}${letters.slice(start, start + most - 1).join('')}${start + most - 1 < letters.length ? '…' : ''}`;
  });
}
