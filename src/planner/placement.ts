import type { KindSchema } from '../kinds/schema.js';
import type { Desired } from '../language/passes/arguments.js';
import { allOptions } from '../language/passes/options.js';
import { covers } from '../model/paths.js';
import type { Member } from '../model/record.js';
import { compare } from './compare.js';
import { refresh } from './refresh.js';

/** More than any number of updates. */
const COST_OF_REPLACING = 1000;

/**
 * Picks the option that a member is held to: the one that asks the least change of it and, of those, the one that it
 * was launched on. Going by values keeps a member in place when the fallbacks are reordered. Going by the recorded
 * ones keeps drift from passing for a fallback.
 */
export function placeMember(
  kind: KindSchema,
  recorded: Member,
  offered: Desired,
): { desired: Desired; option?: number } {
  if (!offered.fallbacks) return { desired: offered };
  const ranked = allOptions(offered).map((desired, at) => {
    const cost = distance(kind, refresh(kind, recorded, undefined, desired).member, desired, offered.open);
    return { desired, option: at + 1, rank: 2 * cost + (at + 1 === recorded.option ? 0 : 1) };
  });
  const { desired, option } = ranked.reduce((best, other) => (other.rank < best.rank ? other : best));
  return { desired, option };
}

/** How much would have to change for a member to be as desired, in the given arguments or in all. */
export function distance(kind: KindSchema, member: Member, desired: Desired, names?: string[]): number {
  return compare(kind, member, desired)
    .filter(({ path }) => !names || covers(names, path))
    .reduce((sum, { forcesReplacement }) => sum + (forcesReplacement ? COST_OF_REPLACING : 1), 0);
}
