// What a provider's errors mean for the caller.
import { ProblemError } from '../errors.js';
import { refusalIn, wasCutOff } from './aws/errors.js';
import type { Fault } from './plugin/resources.js';

export const PROVIDER_ERROR = 'ProviderError';

export function messageOf(faults: Fault[]): string {
  return faults.map(({ message }) => message).join('; ') || 'the provider gave no state';
}

/** For any call but a create, so that one which was cut off can simply be made again. */
export function failure(faults: Fault[]): ProblemError {
  const message = messageOf(faults);
  const { kind = wasCutOff(message) ? 'passing' : 'invalid', code = PROVIDER_ERROR } = refusalIn(message) ?? {};
  return new ProblemError(kind, code, message);
}
