// Between text and bytes, as strictly as Go.
import { isUtf8 } from 'node:buffer';
import { fail } from '../../faults.js';

/** Line breaks are passed over, and the padding has to be there. */
export function fromBase64(written: string): Buffer {
  const digits = written.replace(/[\r\n]/g, '');
  if (digits.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(digits)) fail('the text is not Base64');
  return Buffer.from(digits, 'base64');
}

export function fromUtf8(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : fail('the result is not UTF-8 text');
}
