// Numbers and dates as people read them.

export function number(value, digits = 4) {
  if (value == null) return null;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 10 ** Math.max(6, digits))) return Number(value.toPrecision(digits)).toExponential().replace('e+', 'e');
  return String(Number(value.toPrecision(digits)));
}

/** Writes a value with enough digits to show differences of the given size. */
export function resolved(value, step) {
  const needed = Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(step)) + 1;
  return number(value, Number.isFinite(needed) ? Math.min(Math.max(needed, 3), 15) : 6);
}

export const percent = (share) => (share == null ? null : `${number(100 * share, share < 0.1 ? 2 : 3)}%`);

export const count = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;

export function bytes(n) {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 4);
  return `${number(n / 1000 ** power, 3)} ${['bytes', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${number(Math.max(seconds, 0.001), 2)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600, 2)} h`;
}

export const date = (stamp) => new Date(stamp).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
