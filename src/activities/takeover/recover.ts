import { ProblemError } from '../../kinds/errors.js';
import { Refactorings } from '../../language/graph/refactoring.js';
import type { Desired } from '../../language/passes/arguments.js';
import { stringsIn } from '../../model/json.js';
import { type Key, memberAddress } from '../../model/keys.js';
import { groupBy } from '../../model/lists.js';
import { addressTag } from '../../model/tags.js';
import type { Survey } from '../../model/takeover.js';
import { placeAt, stepsOfMember } from '../../planner/refactoring.js';
import type { Learned } from '../lookups.js';
import type { Session } from '../session.js';
import { hostedLives, takeHosted } from './recover-hosted.js';
import { outside, scan, type Tagged, whyOutside } from './scan.js';
import { type Adopted, examine, type Findings, findByArguments, isKnownByArguments, walk } from './walk.js';

/** Finds the members of one life of a stack by their tags. With several lives and none picked, it takes nothing. */
export async function findLost(
  session: Session,
  start: Learned,
  findings: Findings,
  picked: string | undefined,
): Promise<{ lives: Survey['lives']; stackId?: string; learned: Learned }> {
  const { stack } = start;
  const all = await scan(session, stack.name);
  const isLost = ({ isMember, seen }: Tagged): boolean => isMember && !seen.isCopy;
  const scanned = all.filter(isLost).map(({ stackId, seen }) => ({ stackId, id: seen.id }));
  const isSettled =
    Object.keys(findings.record.blocks).length > 0 || scanned.some(({ stackId }) => stackId === (picked ?? stackId));
  const signs = isSettled ? scanned : [...scanned, ...(await hostedLives(session, start, findings.record, picked))];
  const lives = groupBy(signs, ({ stackId }) => stackId).map((life) => ({
    stackId: life[0].stackId,
    resources: life.length,
    examples: life.slice(0, 3).map(({ id }) => id),
  }));
  const stackId = chooseLife(stack.name, findings, lives, picked);
  if (stackId === undefined) return { lives, learned: start };

  const finds = withMovesMade(
    start,
    all.filter((find) => find.stackId === stackId),
  );
  const doubtful = indistinguishable(finds.filter(isLost));
  const groups = groupBy(
    unrecorded(finds.filter(isLost), findings).filter((find) => !doubtful.has(find)),
    ({ address }) => address,
  );
  const byAddress = new Map(groups.map((group) => [group[0].address, group]));
  const learned = await walk(session, start, findings, async (address, kind, wanted, dependsOn) => {
    const tagged = byAddress.get(addressTag(address)) ?? [];
    byAddress.delete(addressTag(address));
    if (kind.recover) return takeHosted(session, { address, kind, wanted, dependsOn }, findings, stackId);
    if (kind.takesTags) return takeTagged(session, address, tagged, wanted);
    if (isKnownByArguments(kind)) return takeUntagged(session, address, wanted, findings);
    findings.warnings.push(
      `${address} is of a kind that a recovery cannot find. Import it, or an apply makes it again`,
    );
    return [];
  });
  // The file no longer has these blocks. Recorded, they are the next apply's to delete.
  for (const [address, tagged] of byAddress)
    findings.add(address, await takeTagged(session, address, tagged, new Map()));
  for (const find of outside(finds, findings.ours)) {
    const reason = doubtful.has(find)
      ? 'another has the very same tags, so one is a copy; import the original if the stack lacks it'
      : isLost(find)
        ? 'it is a twin of another member'
        : whyOutside(find);
    findings.left.push({ address: memberAddress(find.address, find.key), id: find.seen.id, reason });
  }
  return { lives, stackId, learned };
}

/** A move changes no tag, so the tags give the address that a member was made under. */
function withMovesMade({ stack }: Learned, finds: Tagged[]): Tagged[] {
  const refactorings = new Refactorings(stack.configuration.root);
  return finds.map((find) => {
    const steps = stepsOfMember(find.address, find.key);
    if (steps.length === 0) return find;
    const { address, key } = placeAt(refactorings.destinationOf(steps));
    return { ...find, address: addressTag(address), key };
  });
}

/**
 * Leaves out the twins of recorded members that live. Of other twins the last is preferred, so those that something
 * else of the stack is built on come last.
 */
function unrecorded(members: Tagged[], { ours }: Findings): Tagged[] {
  const placeOf = ({ address, key }: Tagged): string => memberAddress(address, key);
  const filled = new Set(members.filter(({ seen }) => ours.has(seen.id)).map(placeOf));
  const used = new Set(members.flatMap(({ seen }) => stringsIn(seen.args)));
  return members
    .filter((find) => !filled.has(placeOf(find)))
    .sort((a, b) => Number(used.has(a.seen.id)) - Number(used.has(b.seen.id)));
}

/** One attempt makes a member once. Of several with its tags all but one are copies, and nothing says which. */
function indistinguishable(members: Tagged[]): Set<Tagged> {
  const alike = groupBy(members, ({ address, key, attempt }) => `${memberAddress(address, key)} ${attempt}`);
  return new Set(alike.filter(({ length }) => length > 1).flat());
}

function chooseLife(
  name: string,
  { record }: Findings,
  lives: Survey['lives'],
  picked: string | undefined,
): string | undefined {
  const refuse = (message: string): ProblemError => new ProblemError('invalid', 'NothingToRecover', message);
  if (Object.keys(record.blocks).length > 0) {
    if ((picked ?? record.stackId) === record.stackId) return record.stackId;
    throw refuse(`${name} has a record, of the life ${record.stackId}; destroy or release that first`);
  }
  if (lives.length === 0) throw refuse(`nothing in this region carries the tags of ${name}`);
  if (picked === undefined) return lives.length === 1 ? lives[0]?.stackId : undefined;
  if (lives.some(({ stackId }) => stackId === picked)) return picked;
  throw refuse(`${name} has no life ${picked}. It has: ${lives.map(({ stackId }) => stackId).join(', ')}`);
}

async function takeTagged(
  session: Session,
  address: string,
  tagged: Tagged[],
  wanted: Map<Key, Desired>,
): Promise<Adopted[]> {
  const keyOf = (key: Key): Key => (key === 0 && wanted.has(null) ? null : key === null && wanted.has(0) ? 0 : key);
  const candidates = tagged.map(({ key, seen }) => ({ key: keyOf(key), id: seen.id, glimpse: seen }));
  return examine(session, session.kinds.kindOf(address, undefined), candidates, wanted);
}

/** Inside someone else's resource, an equal one may always have been theirs. */
async function takeUntagged(
  session: Session,
  address: string,
  wanted: Map<Key, Desired>,
  findings: Findings,
): Promise<Adopted[]> {
  const kind = session.kinds.kindOf(address, undefined);
  const found = (await findByArguments(session, address, [...wanted])).filter(({ id }) => !findings.ours.has(id));
  const claimed = found.filter(({ key, id }) => {
    const parents = stringsIn((kind.livesIn ?? []).map((name) => wanted.get(key)?.args[name]));
    if (parents.some((parent) => findings.ours.has(parent))) return true;
    const reason = `it takes no tags, and ${parents.join(' and ')} is not the stack's; import it if it is yours`;
    findings.left.push({ address: memberAddress(address, key), id, reason });
    return false;
  });
  return examine(session, kind, claimed, wanted);
}
