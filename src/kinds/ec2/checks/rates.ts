import { equal } from '../../../model/json.js';
import { groupBy } from '../../../model/lists.js';
import { formatDuration } from '../../../model/profile.js';
import type { Draft } from '../../../planner/draft.js';
import { planLaunches } from '../../../planner/launches.js';
import { callRate, instanceRate, leastTimeMs } from '../rates.js';
import { ec2SchemaOf } from '../schemas.js';

/** Says so where EC2's token buckets alone would take the creates past the deadline. */
export function rateWarnings(drafts: Draft[], deadlineMs: number): string[] {
  const creates = drafts.filter(({ action }) => action === 'create' || action === 'replace');
  return groupBy(creates, createActionOf).flatMap((sameAction) => {
    const [{ kind }, action] = [sameAction[0], createActionOf(sameAction[0])];
    const launches = groupBy(sameAction, ({ address }) => address).flatMap((block) =>
      planLaunches(
        kind,
        block.map(({ key, desired }) => ({ key, args: desired?.args ?? {} })),
      ),
    );
    const tagCalls = launches.flatMap(({ members, args }) =>
      members.filter((member) => !equal(member.args.tags, args.tags)),
    );
    const perInstance = instanceRate(action);
    const leastMs = Math.max(
      leastTimeMs(launches.length, callRate(action)),
      leastTimeMs(tagCalls.length, callRate('CreateTags')),
      perInstance ? leastTimeMs(sameAction.length, perInstance) : 0,
    );
    if (leastMs <= deadlineMs) return [];
    return [
      `At EC2's default rates, making ${sameAction.length} of ${kind.type} takes at least ${formatDuration(leastMs)}, ` +
        `which is beyond the deadline of ${formatDuration(deadlineMs)}`,
    ];
  });
}

function createActionOf({ address }: Draft): string {
  return ec2SchemaOf(address)?.permissions[0] ?? '';
}
