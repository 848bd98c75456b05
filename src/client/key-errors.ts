import { ENCRYPTED, KEY_COMPLAINT } from '../secrets/codec.js';
import { KeyError } from '../secrets/keys.js';
import { causesOf } from './errors.js';

/** The SDK wraps the client's own key errors, and Temporal relays a worker's as text. */
export function keyErrorIn(error: unknown): KeyError | undefined {
  const text = causesOf(error).map(String).join('\n');
  const complaint = KEY_COMPLAINT.exec(text)?.[0];
  if (complaint) return new KeyError(complaint);
  if (!text.includes(`Unknown encoding: ${ENCRYPTED}`)) return undefined;
  return new KeyError('The data is encrypted. Give your Temporal client { dataConverter: createDataConverter() }.');
}
