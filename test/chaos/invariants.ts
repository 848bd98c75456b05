// What has to hold. Each check returns a line for each way in which it does not.
import type { Account, ResourceStatus } from '../../src/index.js';
import { typeOfAddress } from '../../src/model/keys.js';
import { groupBy } from '../../src/model/lists.js';
import type { Call } from '../../src/simulator/index.js';
import { type Resources, TRESPASSERS } from './catalogue.js';
import { isFatal } from './faults.js';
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

/** EC2 holds each member of the stack with its arguments, and nothing else. */
export function departures(resources: Resources, ours: Thing[], variables: Record<string, string>): string[] {
  const names = new Map([
    ...Object.entries(variables).map(([name, id]) => [id, `\${var.${name}}`] as const),
    ...ours.flatMap(({ id, address }) => (address ? [[id, `\${${address}.id}`] as const] : [])),
  ]);
  const inWords = (args: Thing['args']): Thing['args'] =>
    JSON.parse(JSON.stringify(args, (_key, value) => names.get(value) ?? value ?? null));
  const unmatched = new Set(ours.filter(({ partOf }) => !partOf));

  const missing = Object.entries(resources).flatMap(([address, block]) =>
    Array.from({ length: Number(block.count ?? 1) }).flatMap((_, index) => {
      const written = JSON.stringify({ tags: {}, ...block });
      const wanted = JSON.parse(written.replaceAll('${count.index}', `${index}`).replaceAll('[0].id}', '.id}'));
      const hasArguments = ({ args }: Thing): boolean =>
        Object.entries(inWords(args)).every(
          ([name, is]) => !(name in wanted) || fingerprint(is) === fingerprint(wanted[name]),
        );
      const match = [...unmatched].find(
        (it) => it.type === typeOfAddress(address) && (it.address ?? address) === address && hasArguments(it),
      );
      return match && unmatched.delete(match)
        ? []
        : [`not as applied: nothing is ${address} ${JSON.stringify(wanted)}`];
    }),
  );
  return [...missing, ...[...unmatched].map((it) => `not as applied: the stack has no ${describeThing(it)}`)];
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
  const hasCause = {
    cancelled: wasCancelled,
    'timed-out': step.deadlineMs !== undefined,
    failed: calls.some(isFatal) || (trespasser !== undefined && failure.address === trespasser),
  };
  const isBug = /^(InternalFault|WorkflowTerminated)$/.test(failure.code ?? '');
  return hasCause[failure.kind] && !isBug ? [] : [`stopped without cause: ${JSON.stringify(failure)}`];
}

export function simulatorBugs(calls: Call[]): string[] {
  return calls
    .filter(({ error }) => error === 'SimulatorBug')
    .map(({ seq, action }) => `simulator: call ${seq}, ${action}`);
}
