// What stands in the place of a text that is too long, or too secret, to keep.
import { createHash } from 'node:crypto';

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** How plans and records hold a secret argument. */
export function concealed(text: string): string {
  return `sha256:${digestOf(text)}`;
}

/** In the place of a message that could quote one. */
export const UNFIT = 'a sensitive value does not fit here';
