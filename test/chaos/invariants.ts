// What has to hold. Each check returns a line for each way in which it does not.
import type { Account, ResourceStatus } from '../../src/index.js';
import { groupBy } from '../../src/model/lists.js';
import type { Call } from '../../src/simulator/index.js';
import { TRESPASSERS } from './catalogue.js';
import { FATAL_DEATH, isDenial } from './faults.js';
import type { Step } from './sequences.js';
import { describeThing, fingerprint, type Thing } from './things.js';
import { TRANSIT_MS } from './timing.js';

export function untracked(ours: Thing[], record: ResourceStatus[]): string[] {
  const recorded = new Set(record.map(({ id }) => id));
  return ours.filter(({ id, partOf }) => !recorded.has(partOf ?? id)).map((it) => `untracked: ${describeThing(it)}`);
}

export function phantoms(ours: Thing[], record: ResourceStatus[]): string[] {
  const there = new Set(ours.map(({ id, partOf }) => partOf ?? id));
  return record.filter(({ id }) => !there.has(id)).map(({ address, id }) => `recorded and not there: ${address} ${id}`);
}

/** A twin that no record holds is untracked. This finds the ones that a record does hold. */
export function duplicates(record: ResourceStatus[]): string[] {
  const live = record.filter(({ state }) => state !== 'replaced');
  return [...groupBy(live, ({ address }) => address), ...groupBy(record, ({ id }) => id)]
    .filter((alike) => alike.length > 1)
    .map((alike) => `duplicate: ${alike.map(({ address, id }) => `${address} ${id}`).join(', ')}`);
}

/** How what there is differs from what there was, in those things that there were. */
export function altered(invariant: string, before: Thing[], now: Thing[]): string[] {
  return before.flatMap((was) => {
    const is = now.find(({ id }) => id === was.id);
    if (is && fingerprint(is.args) === fingerprint(was.args)) return [];
    return [`${invariant}: ${describeThing(was)} ${is ? `is now ${JSON.stringify(is.args)}` : 'is gone'}`];
  });
}

export function notRolledBack(before: Thing[], now: Thing[]): string[] {
  // A bid can fill at any time.
  const added = now.filter(({ id, partOf }) => !before.some((was) => was.id === (partOf ?? id)));
  return [...altered('not rolled back', before, now), ...added.map((it) => `not rolled back: ${describeThing(it)}`)];
}

/** A call that would have changed it counts, even if EC2 refused it. */
export function trespasses(mutations: Call[], forbidden: string[]): string[] {
  return mutations.flatMap(({ seq, action, params }) =>
    forbidden
      .filter((id) => Object.values(params).includes(id))
      .map((id) => `foreign: call ${seq}, ${action}, names ${id}`),
  );
}

export function wrongPower(ours: Thing[], allowed: (id: string) => string[] | undefined): string[] {
  return ours
    .filter(({ id, power }) => power && allowed(id)?.includes(power) === false)
    .map(({ address, id, power }) => `power state: ${address} ${id} is ${power}, and not ${allowed(id)?.join(' or ')}`);
}

export function missedDeadline({ deadlineMs }: Step, account: Account, creates: Call[]): string[] {
  if (deadlineMs === undefined) return [];
  const deadlineAt = account.startedAt + deadlineMs;
  const gaveUpEarly = account.failure?.kind === 'timed-out' && account.endedAt < deadlineAt;
  return [
    ...creates
      .filter(({ at }) => at > deadlineAt + TRANSIT_MS)
      .map(({ seq, action, at }) => `deadline: call ${seq}, ${action}, came ${at - deadlineAt} ms after it`),
    ...(gaveUpEarly ? [`deadline: it timed out ${deadlineAt - account.endedAt} ms early`] : []),
  ];
}

/** An operation stops short only for a cause that it was given. Lost replies, lag, throttling and kills are none. */
export function wrongOutcome(step: Step, { failure }: Account, calls: Call[], wasCancelled: boolean): string[] {
  const trespasser = Object.keys(step.resources ?? {}).find((address) => address in TRESPASSERS);
  if (!failure) return trespasser ? [`foreign: ${trespasser} was taken for the stack's own`] : [];
  const { address = '' } = failure;
  const hasCause = {
    cancelled: wasCancelled,
    'timed-out': step.deadlineMs !== undefined || step.resources?.[address]?.timeouts !== undefined,
    failed:
      calls.some(isDenial) ||
      address === trespasser ||
      failure.code === FATAL_DEATH ||
      (address.startsWith('aws_nat_gateway.') && calls.some(({ fault }) => fault?.includes('fail-nat'))),
  };
  const isBug = /^(InternalFault|WorkflowTerminated)$/.test(failure.code ?? '');
  return hasCause[failure.kind] && !isBug ? [] : [`stopped without cause: ${JSON.stringify(failure)}`];
}

export function simulatorBugs(calls: Call[]): string[] {
  return calls
    .filter(({ error }) => error === 'SimulatorBug')
    .map(({ seq, action }) => `simulator: call ${seq}, ${action}`);
}
