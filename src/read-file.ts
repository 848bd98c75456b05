import { closeSync, openSync, readSync } from 'node:fs';

const MIB = 1024 * 1024;

/** Reads UTF-8 text. It counts as it reads, because a pipe or a device has no size to ask for, and may have no end. */
export function readUtf8(path: string, mostBytes: number): string {
  const descriptor = openSync(path, 'r');
  try {
    // Memory is taken only as far as this is filled.
    const buffer = Buffer.allocUnsafe(mostBytes + 1);
    for (let length = 0; length <= mostBytes; ) {
      const count = readSync(descriptor, buffer, length, buffer.length - length, null);
      if (count === 0) return new TextDecoder('utf-8', { fatal: true }).decode(buffer.subarray(0, length));
      length += count;
    }
    throw new RangeError(`over the limit of ${mostBytes / MIB} MiB`);
  } finally {
    closeSync(descriptor);
  }
}
