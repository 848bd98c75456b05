// Turns one draft for each member into the short lists that a user reads.

import { canonical, equal } from '../../model/json.js';
import { keysOf } from '../../model/keys.js';
import { groupBy, unique } from '../../model/lists.js';
import type { Change, Difference, Drift } from '../../model/plan.js';
import { formatDuration } from '../../model/profile.js';
import { liveTtl } from '../../model/record.js';
import type { Resolved } from './collisions.js';
import type { PlanInput } from './draft.js';

/** Up to this many members of a block are shown with their own values. */
const MOST_SHOWN_APART = 20;

export function listChanges({ drafts, clear, inTurn }: Resolved): Change[] {
  return drafts.flatMap((draft): Change[] => {
    const { address, action, key, member, differences, reason } = draft;
    if (!action) return [];
    const deleteFirst = inTurn.has(draft) || (member !== undefined && clear.has(member.id)) || undefined;
    const effects = unique([...draft.effects, ...(deleteFirst ? ['cannot be undone' as const] : [])]);
    return [{ address, action, members: [{ key, id: member?.id }], differences, effects, deleteFirst, reason }];
  });
}

export function listDrift({ drafts, gone }: Resolved): Drift[] {
  return [
    ...gone.map(({ address, member: { key, id } }) => ({
      address,
      members: [{ key, id }],
      gone: true,
      differences: [],
    })),
    ...drafts.flatMap(({ address, key, member, drift }) =>
      member && drift.length > 0
        ? [{ address, members: [{ key, id: member.id }], gone: false, differences: drift }]
        : [],
    ),
  ];
}

export function listSettings({ stack, record }: PlanInput, { counts }: Resolved): Difference[] {
  const [before, after] = [liveTtl(record)?.ms, stack.ttlMs].map((ms) =>
    ms === undefined ? undefined : formatDuration(ms),
  );
  const protections = stack.blocks
    .filter(({ address }) => keysOf(counts.get(address) ?? null).length > 0)
    .map(({ address, preventDestroy }) => ({
      path: `${address}.prevent_destroy`,
      before: record.blocks[address]?.preventDestroy ?? false,
      after: preventDestroy,
    }));
  return [{ path: 'ttl', before, after }, ...protections].filter((setting) => setting.before !== setting.after);
}

export function grouped<T extends Change | Drift>(entries: T[]): T[] {
  const shapeOf = (entry: T): string =>
    canonical({
      ...entry,
      members: null,
      differences: entry.differences.map(({ before: _before, after: _after, ...rest }) => rest),
    });
  return groupBy(entries, shapeOf).flatMap((alike) => {
    const identical = groupBy(alike, ({ differences }) => canonical(differences));
    const isNew = 'action' in alike[0] && alike[0].action === 'create';
    return isNew || identical.length > MOST_SHOWN_APART ? [merge(alike)] : identical.map(merge);
  });
}

function merge<T extends Change | Drift>(entries: [T, ...T[]]): T {
  const differences = entries[0].differences.map(
    (difference, at): Difference =>
      entries.every((entry) => equal(entry.differences[at], difference)) ? difference : { ...difference, varies: true },
  );
  return { ...entries[0], differences, members: entries.flatMap((entry): Change['members'] => entry.members) };
}
