const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** Every duration and rate of the engine. It is a worker setting, and each operation records the one it ran with. */
export interface Profile {
  /** The deadline of an apply that states none, before its stated timeouts are added. */
  defaultDeadlineMs: number;
  /** One call. A launch of 500 can take many seconds. */
  callMs: number;
  /** The silence after which Temporal takes a worker for dead. */
  heartbeatMs: number;
  /** How long an activity keeps starting calls, or a create waits for its turn. A cancel waits for changes in flight. */
  sliceMs: number;
  /** The pause after a refusal doubles from the first value to the second. */
  firstRetryMs: number;
  longestRetryMs: number;
  /** The pause between two reads of something that is changing state grows from the first value to the second. */
  firstPollMs: number;
  longestPollMs: number;
  /** A member that is still `pending` after this long is deleted, and launched again. */
  bootMs: number;
  /** How long searches must stay empty before an operation moves on from a create with no answer. */
  lookupWindowMs: number;
  /** Until an ID is this old, "not found" may be lag. No bound is promised; Terraform allows five minutes. */
  consistencyMs: number;
  /** How long, and how often, the stack goes on looking for what an operation left unresolved. */
  sweepMs: number;
  sweepEveryMs: number;
  /** The bound on undoing or deleting one block that states no `timeouts.delete`. */
  removalMs: number;
  /** How long such a deletion waits for something that blocks it: interfaces linger after their owners are gone. */
  blockedMs: number;
  /** Whether the worker holds its calls to the rates that their service allows. */
  pacing: boolean;
  /** The part of those rates that one worker takes. Over 100 is for an account whose limits have been raised. */
  ratePercent: number;
}

export const DEFAULT_PROFILE: Profile = {
  defaultDeadlineMs: 30 * MINUTE,
  callMs: 30 * SECOND,
  heartbeatMs: 5 * SECOND,
  sliceMs: 0.7 * SECOND,
  firstRetryMs: 0.5 * SECOND,
  longestRetryMs: 20 * SECOND,
  firstPollMs: 0.5 * SECOND,
  longestPollMs: 15 * SECOND,
  bootMs: 15 * MINUTE,
  lookupWindowMs: 30 * SECOND,
  consistencyMs: 5 * MINUTE,
  sweepMs: 15 * MINUTE,
  sweepEveryMs: 15 * SECOND,
  removalMs: 20 * MINUTE,
  blockedMs: 2 * MINUTE,
  pacing: true,
  ratePercent: 100,
};

/** Temporal's own limit on an activity. Each aborts its calls before then, and a dead worker shows by its silence. */
export function activityLimitMs(profile: Profile): number {
  return 20 * profile.callMs;
}

/** The same for a slow kind's changes, which end by their block's time limit. */
export const SLOW_LIMIT_MS = 7 * 24 * 60 * MINUTE;

export function formatDuration(ms: number): string {
  if (ms < 10 * SECOND) return `${Math.max(0, Math.round(ms / 100) / 10)}s`;
  const seconds = Math.round(ms / SECOND);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .flatMap(([unit, amount]) => (amount > 0 ? [`${amount}${unit}`] : []))
    .join('');
}
