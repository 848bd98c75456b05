// Finds the disks that a plan loses because a lookup finds something else, and not because of an edit.

import { UNKNOWN, type ValueMap } from '../language/expression/value.js';
import { StackError } from '../language/issues.js';
import { equal, mapValues } from '../model/json.js';
import { resolveCollisions } from './collisions.js';
import { type Draft, isGoing, isSurelyReplaced, type PlanInput } from './draft.js';
import { rewindLookups } from './lookup-memory.js';

/** @param lost The disks that the plan deletes or replaces. */
export function lostToLookups(input: PlanInput, lost: Draft[]): { disks: Draft[]; fault: string } {
  const { stack, record, lookups } = input;
  const stated = new Set(stack.blocks.map(({ address }) => address));
  const doubtful = lost.filter(({ address }) => stated.has(address));
  const none = { disks: [], fault: '' };
  if (doubtful.length === 0 || stack.lookups.length === 0) return none;
  const outside = (asked = new Set<string>()): Draft[] => doubtful.filter(({ member }) => !asked.has(member?.id ?? ''));

  const past = record.lookups;
  const earlier = past && unlessRefused(() => rewindLookups(stack, lookups, past));
  if (earlier) {
    const changed = Object.keys(lookups).filter((name) => !equal(lookups[name], earlier[name]));
    if (changed.length === 0) return none;
    // Drift is left out, or it and a lookup could each pass for the cause of the other's loss.
    const asked = surelyLost({ ...input, observations: new Map() }, earlier) ?? surelyLost(input, earlier);
    const fault = `would lose its data only because the result of ${changed.join(' and ')} has changed since the last apply; write out the earlier value to keep the disk, or the new one to give it up`;
    if (asked) return { disks: outside(asked), fault };
  }

  // With no earlier results to go by, only what is lost whatever the lookups find is the user's own doing.
  const unknown = mapValues(lookups, (): typeof UNKNOWN => UNKNOWN);
  return {
    disks: outside(surelyLost(input, unknown)),
    fault: `would lose its data, perhaps only because the result of ${Object.keys(lookups).join(' or ')} has changed; write out the values that the stack takes from there, or first apply it without the change to this disk`,
  };
}

/** The IDs that the stack would lose with these results. Undefined where it makes no sense with them. */
function surelyLost(input: PlanInput, lookups: ValueMap): Set<string> | undefined {
  return unlessRefused(() => {
    const { drafts, moved } = resolveCollisions({ ...input, lookups });
    const isSure = (draft: Draft): boolean => draft.action === 'delete' || isSurelyReplaced(draft) || moved.has(draft);
    return new Set(
      drafts.flatMap((draft) => (draft.member && isGoing(draft) && isSure(draft) ? [draft.member.id] : [])),
    );
  });
}

function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof StackError) return undefined;
    throw error;
  }
}
