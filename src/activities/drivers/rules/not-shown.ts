import { ProblemError } from '../../aws/errors.js';

/** A read's "not found". As with EC2's own, the workflow decides whether to believe it. */
export function notShown(what: string): ProblemError {
  return new ProblemError('not-found', 'NotVisible', `EC2 does not show ${what}`);
}
