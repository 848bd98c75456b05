/** What an error means for the caller. Every kind but `unknown` says that this one call changed nothing. */
export type ProblemKind =
  /** A timeout, a reset, a server fault or a dead worker: the call may have taken effect, or may yet. */
  | 'unknown'
  /** Not about this request, and likely to pass: throttling, expired credentials, a state that is still changing. */
  | 'passing'
  /** The worker has no credentials that AWS accepts, or has those of another account. */
  | 'identity'
  /** No room just now: capacity, an instance quota, a full subnet, a spot price. */
  | 'no-room'
  /** EC2 does not offer that type there, or in that way. Another option may do, but waiting would not. */
  | 'not-offered'
  | 'not-found'
  /** The name, range or slot is taken. */
  | 'conflict'
  /** Something else still uses the resource. */
  | 'in-use'
  | 'denied'
  /** Asking again would not help. */
  | 'invalid';

export type Problem = {
  kind: ProblemKind;
  /** EC2's error code, or one of Holdfast's own. */
  code: string;
  message: string;
  /** Set where the worker knows when its pacing would let the call through. */
  retryAfterMs?: number;
};

/** Activities answer with values, so that what follows a refusal is workflow code and shows in the history. */
export type Answer<T> = { ok: true; value: T } | { ok: false; problem: Problem };

export function describeProblem({ code, message }: Pick<Problem, 'code' | 'message'>): string {
  return message === '' || message === code ? code : `${code}: ${message}`;
}

/** Whether the same call may simply be made again later, provided that repeating it is harmless. */
export function mayPass(problem: Problem): boolean {
  return problem.kind === 'unknown' || problem.kind === 'passing' || problem.kind === 'identity';
}

/** Why a block, or a whole operation, stopped short. */
export type Failure = {
  kind: 'failed' | 'cancelled' | 'timed-out';
  address?: string;
  /** The EC2 code that ended it or, at a timeout, the one that it was waiting on. */
  code?: string;
  message: string;
};

export const TERMINATED: Failure = {
  kind: 'failed',
  code: 'WorkflowTerminated',
  message: 'its workflow was terminated or reset',
};
