// Refuses the plans that would lose a disk, or strand one, where the user has not asked for that.

import { type Issue, StackError } from '../language/issues.js';
import { memberAddress } from '../model/keys.js';
import { groupBy } from '../model/lists.js';
import { type Resolved, resolveCollisions } from './collisions.js';
import { type Draft, isGoing, isSurelyReplaced, type PlanInput } from './draft.js';
import { lostToLookups } from './lookup-losses.js';

/** @throws StackError */
export function refuseDataLoss(input: PlanInput, resolved: Resolved): void {
  const { drafts, moved, outOfReach } = resolved;
  const lost = drafts.filter((draft) => draft.kind.holdsData && isGoing(draft));
  const guessed = lost.filter((draft) => draft.action === 'replace' && !isSurelyReplaced(draft) && !moved.has(draft));
  refuse(guessed, ({ differences, reason }) => {
    const path = differences.find(({ forcesReplacement }) => forcesReplacement)?.path;
    return path
      ? `its ${path} is not known until the apply, and any other value would replace it and lose its data; write out the value that it has`
      : `would be replaced and lose its data, though the stack does not change it: ${reason}`;
  });

  const asked = lost.length > 0 ? lostWithoutDrift(input) : undefined;
  refuse(
    lost.filter(({ member }) => asked && member && !asked.has(member.id)),
    () =>
      'would lose its data only because of what was changed outside Holdfast; write out the values that it has, or remove it from the stack',
  );
  const { disks, fault } = lostToLookups(input, resolved, lost);
  refuse(disks, () => fault);
  refuse(
    [...outOfReach.keys()],
    (attachment) => `its disk is in ${outOfReach.get(attachment)}, and its instance cannot be in that zone`,
  );
}

/** What the same stack would delete if EC2 were as the record has it. That much is the user's own doing. */
function lostWithoutDrift(input: PlanInput): Set<string | undefined> | undefined {
  try {
    const { drafts } = resolveCollisions({ ...input, observations: new Map() });
    return new Set(drafts.filter(isGoing).map(({ member }) => member?.id));
  } catch (error) {
    // The stack has been edited to fit what EC2 now holds, and makes no sense against the record.
    if (error instanceof StackError) return undefined;
    throw error;
  }
}

/** The members of a block tend to fail alike, so the first speaks for them all. */
function refuse(drafts: Draft[], faultOf: (draft: Draft) => string): void {
  const issues = groupBy(drafts, ({ address }) => address).map(
    ([first]): Issue => ({ path: [memberAddress(first.address, first.key)], message: faultOf(first) }),
  );
  if (issues.length > 0) throw new StackError(issues);
}
