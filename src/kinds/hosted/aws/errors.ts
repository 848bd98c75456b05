// A provider gives its errors as prose. AWS's ends with the SDK's words for the last answer.
import type { ProblemKind } from '../../../model/problem.js';

const KINDS: [RegExp, ProblemKind][] = [
  [/Throttl|RequestLimitExceeded|TooManyRequests|SlowDown|PriorRequestNotComplete/, 'passing'],
  [/ExpiredToken|InvalidClientTokenId|UnrecognizedClient|AuthFailure|SignatureDoesNotMatch/, 'identity'],
  [/AccessDenied|Unauthorized|Forbidden/, 'denied'],
  [/DependencyViolation|DeleteConflict|InUse|NotEmpty/, 'in-use'],
  [/Already(Exists|Owned)|Duplicate|Conflict|NameExists|ResourceExists/, 'conflict'],
  [/NotFound|NoSuch/, 'not-found'],
];

/** The service's refusal that a message ends with. Undefined where the last call may have taken effect, or none is named. */
export function refusalIn(message: string): { kind: ProblemKind; code: string } | undefined {
  const [last] = [...message.matchAll(/StatusCode: (\d+), .*?(?:api error |, )([A-Z][\w.]+): /g)].slice(-1);
  const [, status = '', code = ''] = last ?? [];
  const kind = KINDS.find(([pattern]) => pattern.test(code))?.[1];
  if (!/^4(?!08)/.test(status) && kind !== 'passing') return undefined;
  return { kind: kind ?? (/already exists/i.test(message) ? 'conflict' : 'invalid'), code };
}

export function saysAbsent(message: string): boolean {
  return /not ?found|NoSuch|NonExistent|couldn't find|does not exist|empty result|no matching|returned (no|0) /i.test(
    message,
  );
}

/** The provider had no answer itself, or was asked to stop. */
export function wasCutOff(message: string): boolean {
  return /context canceled|request send failed|exceeded maximum number of attempts|StatusCode: 5/.test(message);
}
