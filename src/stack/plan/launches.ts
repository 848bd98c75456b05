import { equal } from '../../model/json.js';
import type { Key } from '../../model/keys.js';
import { chunks, groupBy } from '../../model/lists.js';
import { commonPart } from '../../model/pack.js';
import { formatDuration } from '../../model/profile.js';
import { callRate, instanceRate, leastTimeMs } from '../../model/rates.js';
import type { Args } from '../../model/record.js';
import type { Kind } from '../../resources/kind.js';
import { launchShape } from '../options.js';
import type { Draft } from './draft.js';

export interface Wanted {
  key: Key;
  args: Args;
}

export interface Launch {
  members: Wanted[];
  /** What the one call gives them all. The tags that differ between them are written afterwards. */
  args: Args;
}

export function planLaunches(kind: Kind, wanted: Wanted[]): Launch[] {
  return groupBy(wanted, ({ args }) => launchShape(args))
    .flatMap((alike) => chunks(alike, kind.launchSize ?? 1))
    .map((members) => ({ members, args: commonPart(members.map(({ args }) => args)) }));
}

/** Says so where EC2's token buckets alone would take the creates past the deadline. */
export function rateWarnings(drafts: Draft[], deadlineMs: number): string[] {
  const creates = drafts.filter(({ action }) => action === 'create' || action === 'replace');
  return groupBy(creates, ({ kind }) => kind.createAction).flatMap((sameAction) => {
    const { kind } = sameAction[0];
    const launches = groupBy(sameAction, ({ address }) => address).flatMap((block) =>
      planLaunches(
        kind,
        block.map(({ key, desired }) => ({ key, args: desired?.args ?? {} })),
      ),
    );
    const tagCalls = launches.flatMap(({ members, args }) =>
      members.filter((member) => !equal(member.args.tags, args.tags)),
    );
    const perInstance = instanceRate(kind.createAction);
    const leastMs = Math.max(
      leastTimeMs(launches.length, callRate(kind.createAction)),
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
