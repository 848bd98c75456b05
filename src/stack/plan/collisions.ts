import { cidrsOverlap } from '../../model/cidr.js';
import { stringsIn } from '../../model/json.js';
import { memberAddress } from '../../model/keys.js';
import { groupBy } from '../../model/lists.js';
import { identifiersOf, textHeldBy } from '../../model/record.js';
import type { Claim } from '../../resources/kind.js';
import { StackError } from '../issues.js';
import { type Draft, type Drafts, draftChanges, type PlanInput } from './draft.js';

export interface Resolved extends Drafts {
  /** The IDs to delete before what takes their place is made. */
  clear: Set<string>;
  /** The drafts that have to wait for that. */
  waiting: Set<Draft>;
  /** Replacements that are only in their own way, and so can go first one batch of a rollout at a time. */
  inTurn: Set<Draft>;
}

/**
 * Drafts the plan, and finds where the old and the new cannot both exist. The old one then goes first, and so does
 * whatever holds on to it. That makes more replacements, which can collide in their turn, so it repeats until nothing
 * is added.
 */
export function resolveCollisions(input: PlanInput): Resolved {
  const evicted = new Map<string, string>();
  for (;;) {
    const result = draftChanges(input, evicted);
    const { drafts } = result;
    const clear = new Set(evicted.keys());
    const waiting = new Set<Draft>();
    const inTurn = new Set<Draft>();
    const collisions = findCollisions(drafts);
    for (const { old, comer } of collisions) {
      if (old === comer && comer.kind.rolls) inTurn.add(comer);
      else if (old.member) clear.add(old.member.id);
    }
    const isCleared = ({ member }: Draft): boolean => member !== undefined && clear.has(member.id);
    for (const draft of inTurn) if (isCleared(draft)) inTurn.delete(draft);
    for (const { old, comer } of collisions) if (isCleared(old)) waiting.add(comer);
    for (const draft of drafts) if (isCleared(draft) && draft.action === 'replace') waiting.add(draft);

    const before = evicted.size;
    const cleared = drafts.filter(isCleared);
    for (const { action, member } of cleared) {
      if (action === 'update' && member) evicted.set(member.id, 'another member needs what it has now');
    }
    evictHolders(input, drafts, cleared, evicted);
    evictHosts(drafts, cleared, evicted);
    if (evicted.size > before) continue;
    refuseBlocked(drafts, cleared);
    return { ...result, clear, waiting, inTurn };
  }
}

function isGoing({ action, member }: Draft): boolean {
  return (action === 'replace' || action === 'delete') && !member?.stray;
}

/** The claims that a member has now, and will not have after the apply. */
function claimsGivenUp(draft: Draft): Claim[] {
  const { kind, action, member, desired } = draft;
  const held = (member && kind.claims?.(member.args)) ?? [];
  if (isGoing(draft)) return held;
  if (action !== 'update' || !kind.disposable || !desired) return [];
  const kept = kind.claims?.(desired.args) ?? [];
  return held.filter((claim) => !kept.some(({ scope }) => scope === claim.scope));
}

function findCollisions(drafts: Draft[]): { old: Draft; comer: Draft }[] {
  const held = drafts.flatMap((old) => claimsGivenUp(old).map((claim) => ({ claim, old })));
  const byScope = new Map(groupBy(held, ({ claim }) => claim.scope).map((group) => [group[0].claim.scope, group]));
  return drafts.flatMap((comer) => {
    const wanted = comer.action && comer.desired ? (comer.kind.claims?.(comer.desired.args) ?? []) : [];
    return wanted.flatMap((claim) =>
      (byScope.get(claim.scope) ?? [])
        .filter((other) => collide(claim, other.claim))
        .map(({ old }) => ({ old, comer })),
    );
  });
}

function collide(a: Claim, b: Claim): boolean {
  return a.cidr === undefined || b.cidr === undefined || cidrsOverlap(a.cidr, b.cidr);
}

function evictHolders({ record }: PlanInput, drafts: Draft[], going: Draft[], evicted: Map<string, string>): void {
  const named = new Map(
    going.flatMap((old) =>
      (old.member ? identifiersOf(old.member, old.kind.aliases ?? []) : []).map((id) => [id, old]),
    ),
  );
  if (named.size === 0) return;
  for (const { address, kind, member } of drafts) {
    if (!member || member.stray || evicted.has(member.id)) continue;
    const [held] = textHeldBy(member, kind.looseReferences).flatMap((text) => {
      const old = named.get(text);
      // An alias can be a plain name, which an unrelated block may use for something else.
      const isMeant = old && (text === old.member?.id || record.blocks[address]?.dependsOn.includes(old.address));
      return isMeant && old.member !== member ? [old] : [];
    });
    if (held) evicted.set(member.id, `it uses ${memberAddress(held.address, held.key)}, which has to be deleted first`);
  }
}

/** A disk that is mounted will not detach, so an instance that is going anyway goes with its attachment. */
function evictHosts(drafts: Draft[], cleared: Draft[], evicted: Map<string, string>): void {
  const hostIds = new Set(
    cleared.flatMap(({ kind, member }) => (kind.endsWith ? stringsIn(member?.args[kind.endsWith]) : [])),
  );
  for (const { kind, member } of hostIds.size > 0 ? drafts.filter(isGoing) : []) {
    if (!member || evicted.has(member.id)) continue;
    if (identifiersOf(member, kind.aliases ?? []).some((id) => hostIds.has(id)))
      evicted.set(member.id, 'what is attached to it has to move');
  }
}

/** A gateway cannot go while its VPC has public addresses, and deleting their holders for that would be far too much. */
function refuseBlocked(drafts: Draft[], cleared: Draft[]): void {
  const staying =
    cleared.length > 0 ? drafts.filter((draft) => draft.member?.attributes.public_ip && !cleared.includes(draft)) : [];
  for (const old of cleared) {
    const blocker = staying.find(({ kind }) => kind.goesBefore?.includes(old.kind.type));
    if (!blocker) continue;
    const message = `would have to be deleted first, which EC2 refuses while ${memberAddress(blocker.address, blocker.key)} has a public address`;
    throw StackError.at([memberAddress(old.address, old.key)], `${message}; keep its name and its arguments`);
  }
}
