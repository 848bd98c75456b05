// Finds what a plan replaces or deletes because a lookup finds something else, and not because of an edit.

import { isDeclared } from '../language/graph/modules.js';
import { StackError } from '../language/issues.js';
import type { Pass } from '../language/passes/pass.js';
import { equal } from '../model/json.js';
import type { PastLookups } from '../model/record.js';
import { type Resolved, resolveCollisions } from './collisions.js';
import { type Draft, isGoing, isSurelyReplaced, type PlanInput } from './draft.js';
import { draftInPass } from './drafting.js';

/** The results of a plan's lookups, as the record keeps them. A lookup is known by its type and arguments, not its name. */
export function rememberLookups({ answered }: Pass, { lookups }: PlanInput): PastLookups | undefined {
  return answered.length > 0
    ? Object.fromEntries(answered.map(({ digest, address }) => [digest, lookups[address] ?? {}]))
    : undefined;
}

/** Undefined where the last apply's results are not known, or the stack makes no sense with them. */
export function lostToNewResults(
  input: PlanInput,
  { pass }: Resolved,
  lost: Draft[],
): { drafts: Draft[]; changed: string[] } | undefined {
  const past = input.record.lookups;
  if (!past) return undefined;
  // One whose arguments differ only because another now finds something else has no entry, but that other has.
  const changed = pass.answered.filter(
    ({ digest, address }) => digest in past && !equal(past[digest], input.lookups[address]),
  );
  if (changed.length === 0 || lost.length === 0) return { drafts: [], changed: [] };
  // Drift is left out, or it and a lookup could each pass for the cause of the other's loss.
  const asked = surelyLost({ ...input, past, observations: new Map() }) ?? surelyLost({ ...input, past });
  return asked && { drafts: outside(lost, asked), changed: changed.map(({ address }) => address) };
}

/** @param lost The disks that the plan deletes or replaces. */
export function lostToLookups(input: PlanInput, resolved: Resolved, lost: Draft[]): { disks: Draft[]; fault: string } {
  const { answered, stack } = resolved.pass;
  const doubtful = lost.filter(({ address }) => isDeclared(stack.configuration.root, address));
  if (doubtful.length === 0 || answered.length === 0) return { disks: [], fault: '' };
  const known = lostToNewResults(input, resolved, doubtful);
  if (known) {
    const fault = `would lose its data only because the result of ${known.changed.join(' and ')} has changed since the last apply; write out the earlier value to keep the disk, or the new one to give it up`;
    return { disks: known.drafts, fault };
  }

  // With no earlier results to go by, only what is lost whatever the lookups find is the user's own doing.
  return {
    disks: outside(doubtful, surelyLost({ ...input, lookups: {} })),
    fault: `would lose its data, perhaps only because the result of ${answered.map(({ address }) => address).join(' or ')} has changed; write out the values that the stack takes from there, or first apply it without the change to this disk`,
  };
}

function outside(drafts: Draft[], asked = new Set<string>()): Draft[] {
  return drafts.filter(({ member }) => !asked.has(member?.id ?? ''));
}

/** The IDs that the stack would lose with this input. Undefined where it makes no sense with it. */
function surelyLost(input: PlanInput): Set<string> | undefined {
  try {
    const { drafts, moved } = resolveCollisions(recounted(input));
    const isSure = (draft: Draft): boolean => draft.action === 'delete' || isSurelyReplaced(draft) || moved.has(draft);
    return new Set(
      drafts.flatMap((draft) => (draft.member && isGoing(draft) && isSure(draft) ? [draft.member.id] : [])),
    );
  } catch (error) {
    if (error instanceof StackError) return undefined;
    throw error;
  }
}

/** Other results can give a module other copies. */
function recounted(input: PlanInput): PlanInput {
  if (input.stack.tree.calls.size === 0) return input;
  const pass = draftInPass(input);
  return pass.discoveries ? recounted({ ...input, stack: input.stack.knowing(pass.discoveries) }) : input;
}
