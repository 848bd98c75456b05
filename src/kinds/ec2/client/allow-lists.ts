import type { Problem } from '../../../model/problem.js';
import { ProblemError } from '../../errors.js';

/** A list that is left out allows everything, and an empty one nothing. */
export interface AllowLists {
  allowedAccounts?: readonly string[];
  allowedRegions?: readonly string[];
}

export function regionRefusal({ allowedRegions }: AllowLists, region: string): Problem | undefined {
  return refusal('RegionNotAllowed', `the region ${region}`, allowedRegions, region);
}

export function accountRefusal({ allowedAccounts }: AllowLists, account: string): Problem | undefined {
  return refusal(
    'AccountNotAllowed',
    `the account ${account}, which its credentials are for`,
    allowedAccounts,
    account,
  );
}

export function throwIfRefused(problem: Problem | undefined): void {
  if (problem) throw new ProblemError(problem.kind, problem.code, problem.message);
}

/** As a matter of `identity` it fails new work at once, while work that has begun waits for a worker that may finish it. */
function refusal(
  code: string,
  what: string,
  allowed: readonly string[] | undefined,
  value: string,
): Problem | undefined {
  if (!allowed || allowed.includes(value)) return undefined;
  return {
    kind: 'identity',
    code,
    message: `this worker may not act in ${what}; it allows ${allowed.join(', ') || 'none'}`,
  };
}
