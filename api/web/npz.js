// Reads parts of a job's .npz by range requests, as it may be gigabytes. Its arrays are stored uncompressed.

import { range } from './api.js';

const TAIL = 4096; // holds the directory of a file with a few arrays

const text = (buffer, start, length) => new TextDecoder().decode(new Uint8Array(buffer, start, length));

/** Lists the arrays as [name, where its member starts], from the zip's directory. */
function members(tail) {
  const view = new DataView(tail);
  const found = [];
  for (let at = 0; at + 46 <= tail.byteLength; at++) {
    if (view.getUint32(at, true) !== 0x02014b50) continue;
    const [nameLength, extraLength] = [view.getUint16(at + 28, true), view.getUint16(at + 30, true)];
    const end = at + 46 + nameLength + extraLength;
    const name = end <= tail.byteLength && text(tail, at + 46, nameLength);
    if (!name || !name.endsWith('.npy')) continue;
    const start = view.getUint32(at + 42, true);
    // Past 4 GiB, the start is the last number of the entry's extra field.
    found.push([name.slice(0, -4), start === 0xffffffff ? Number(view.getBigUint64(end - 8, true)) : start]);
  }
  return found;
}

async function openArray(path, start) {
  const head = await range(path, start, 320);
  const view = new DataView(head);
  const npy = 30 + view.getUint16(26, true) + view.getUint16(28, true);
  const headerLength = view.getUint16(npy + 8, true);
  const header = text(head, npy + 10, headerLength);
  const shape = (header.match(/\((.*)\)/)[1].match(/\d+/g) ?? []).map(Number);
  const read = async (first = 0, count = shape.reduce((a, b) => a * b, 1)) => {
    const body = await range(path, start + npy + 10 + headerLength + 8 * first, 8 * count);
    if (body.byteLength !== 8 * count) throw new Error('The server sent only a part of the field. Move the slider to try again.');
    return header.includes('<i8') ? Float64Array.from(new BigInt64Array(body), Number) : new Float64Array(body);
  };
  return { shape, read };
}

/**
 * Opens arrays of 64-bit numbers.
 * @type {(path: string, size: number) => Promise<{[name: string]: {shape: number[], read: (first?: number, count?: number) => Promise<Float64Array>}}>}
 */
export async function openNPZ(path, size) {
  const tail = await range(path, Math.max(0, size - TAIL), Math.min(size, TAIL));
  return Object.fromEntries(await Promise.all(members(tail).map(async ([name, start]) => [name, await openArray(path, start)])));
}
