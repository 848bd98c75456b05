// One pass over the stack, deciding what happens to each member.

import { uniq } from 'es-toolkit';
import { isIrreversible, type KindSchema, type Observation } from '../kinds/schema.js';
import { type Desired, promisedValue } from '../language/arguments.js';
import type { CompiledStack } from '../language/compile.js';
import { StackError } from '../language/issues.js';
import { readableNames } from '../language/member-view.js';
import { Pass } from '../language/pass.js';
import { type PlainMap, UNKNOWN } from '../language/plain.js';
import { equal, type Json, type JsonObject } from '../model/json.js';
import { type Count, type Key, memberAddress } from '../model/keys.js';
import { indexById } from '../model/lists.js';
import { valueAt } from '../model/paths.js';
import type { Action, Difference, Effect } from '../model/plan.js';
import { describeProblem } from '../model/problem.js';
import {
  currentMembers,
  identifiersOf,
  type Member,
  membersOf,
  memberValue,
  type PastLookups,
  type StackRecord,
} from '../model/record.js';
import { masked } from '../model/sensitive.js';
import { compare } from './compare.js';
import { askedOf } from './ignoring.js';
import { asMade, gangHold, type ReasonedHold, zoneOf } from './making.js';
import { placeMember } from './placement.js';
import { refresh } from './refresh.js';
import { triggersOf } from './triggers.js';

export interface PlanInput {
  stack: CompiledStack;
  record: StackRecord;
  /** By the address of each member of a lookup. */
  lookups: Record<string, JsonObject>;
  /** Results to take in their place, to see what the plan would be then. */
  past?: PastLookups;
  /** By ID. A member that is absent here is taken to be as the record has it. */
  observations: ReadonlyMap<string, Observation>;
  /** By ID, the zones of things outside the stack, as far as they have been read. */
  zones?: ReadonlyMap<string, string>;
}

export interface Draft {
  address: string;
  kind: KindSchema;
  key: Key;
  /** Unset where nothing is to be done. */
  action?: Action;
  /** As the record has it, and as EC2 does. */
  recorded?: Member;
  member?: Member;
  /** All that the block says of it. */
  offered?: Desired;
  /** The option that it stays on or, for one that is to be made, the options that will be tried. */
  desired?: Desired;
  hold?: ReasonedHold;
  /** What references to it will see once it has been dealt with. */
  value?: PlainMap;
  differences: Difference[];
  drift: Difference[];
  effects: Effect[];
  reason?: string;
  /** Another member's change calls for its replacement. */
  isTriggered?: boolean;
  /** It only leaves the record: whether it stays in EC2 is up to its parent's inline list. */
  isHandedOver?: boolean;
}

export interface Drafts {
  drafts: Draft[];
  pass: Pass;
  counts: ReadonlyMap<string, Count>;
  /** Members that EC2 shows to be deleted or, unless `isOver`, on their way. */
  gone: { address: string; member: Member; isOver: boolean }[];
}

/**
 * @param evicted The members that have to be deleted whether or not their arguments changed, each with its reason.
 * @param holds By the address of a member, or of a gang.
 */
export function draftChanges(
  input: PlanInput,
  evicted: ReadonlyMap<string, string>,
  holds: ReadonlyMap<string, ReasonedHold>,
  pass = new Pass(input.stack, input),
): Drafts {
  const { stack, record, observations } = input;
  const result: Drafts = { drafts: [], pass, counts: pass.counts, gone: [] };

  const draftBlock = (
    address: string,
    wanted: Map<Key, Desired>,
    isGang = false,
    triggerOf?: (key: Key) => string | undefined,
  ): Draft[] => {
    const kind = stack.catalog.kindOf(address);
    const originals = indexById(membersOf(record.blocks[address]));
    const living = rekeyed([...originals.values()], wanted).flatMap((member) => {
      const seen = observations.get(member.id);
      if (member.stray || !seen || seen.status === 'ready' || seen.status === 'pending') return [member];
      if (seen.status !== 'failed') result.gone.push({ address, member, isOver: seen.status === 'gone' });
      // One that is still being deleted is waited for, as it holds on to its address or its name until it is gone.
      return seen.status === 'gone' ? [] : [{ ...member, stray: failureOf(seen) }];
    });
    const current = new Map(currentMembers(living).map((member) => [member.key, member]));
    const keeps = (member: Member): boolean => wanted.has(member.key) && current.get(member.key) === member;
    const decided = [...wanted].map(([key, offered]): Draft => {
      const recorded = current.get(key);
      const base = { address, kind, key, offered };
      if (!recorded) return { ...base, action: 'create', differences: [], drift: [], effects: [] };
      const { desired: placed, option } = placeMember(kind, recorded, askedOf(recorded, offered));
      const seen = observations.get(recorded.id);
      const { member: refreshed, drift } = refresh(kind, { ...recorded, option }, seen, placed);
      const member = withRedo(refreshed, seen?.redo);
      const desired = askedOf(member, placed);
      const trigger = triggerOf?.(key);
      const draft = {
        ...base,
        desired,
        recorded: originals.get(member.id),
        member,
        // What is ignored is taken as it is found.
        drift: drift.filter(
          ({ path }) =>
            desired === placed ||
            !equal(valueAt(desired.args, path), valueAt(member.args, path)) ||
            equal(valueAt(desired.args, path), valueAt(placed.args, path)),
        ),
        ...decide(
          kind,
          member,
          desired,
          evicted.get(member.id) ?? (trigger && `replace_triggered_by names ${trigger}, which changes`),
        ),
        ...(trigger && { isTriggered: true }),
      };
      refuseDestructiveRepair(draft, [
        ...(record.blocks[address]?.sensitive ?? []),
        ...(pass.sensitive.get(address) ?? []),
      ]);
      return draft;
    });
    const ofGang = isGang ? (gangHold(decided) ?? holds.get(address)) : undefined;
    const kept = decided.map((draft) => {
      const settled = isMade(draft) ? asMade(draft, ofGang ?? holds.get(memberAddress(address, draft.key))) : draft;
      return { ...settled, value: valueAfter(settled) };
    });
    const surplus = living
      .filter((member) => !keeps(member))
      .map((member): Draft => {
        const reason = member.stray ?? (wanted.has(member.key) ? 'it has been replaced' : 'the stack no longer has it');
        const effects = member.stray ? [] : [...(kind.removalEffects?.(member) ?? []), 'cannot be undone' as const];
        return {
          address,
          kind,
          key: member.key,
          action: 'delete',
          recorded: originals.get(member.id),
          member,
          differences: [],
          drift: [],
          effects,
          reason,
        };
      });
    result.drafts.push(...kept, ...surplus);
    return kept;
  };

  const draftsOf = new Map<string, Draft[]>();
  for (const block of pass.blocks()) {
    const { count, wanted } = pass.wanted(block);
    const first = result.drafts.length;
    const kept = draftBlock(
      block.address,
      wanted,
      block.capacity?.together,
      block.triggers.length > 0 ? triggersOf(block, pass, draftsOf) : undefined,
    );
    draftsOf.set(block.address, kept);
    const isChanging = result.drafts.slice(first).some(({ action, member }) => action && !member?.stray);
    pass.settle(block, { count, values: kept.map(({ value = {} }) => value), isChanging });
  }
  for (const address of pass.isWhole ? Object.keys(record.blocks) : [])
    if (!draftsOf.has(address)) draftBlock(address, new Map());
  return { ...result, drafts: withHandovers(result.drafts) };
}

/** Drafts in a pass that is still learning, for the values that its lookups, modules and imports need. */
export function draftInPass(input: PlanInput, pass = new Pass(input.stack, { ...input, isLearning: true })): Pass {
  return draftChanges(input, new Map(), new Map(), pass).pass;
}

export function isMade({ action }: Draft): boolean {
  return action === 'create' || action === 'replace';
}

export function isGoing({ action, member }: Draft): boolean {
  return (action === 'replace' || action === 'delete') && !member?.stray;
}

/** Whether a value that the plan knows calls for its replacement. One that rests on unknown values may come to nothing. */
export function isSurelyReplaced({ differences, isTriggered = false }: Draft): boolean {
  return isTriggered || differences.some(({ forcesReplacement, unknown }) => forcesReplacement && !unknown);
}

/** The drafts that have a member, by each ID that an argument can name it by. */
export function draftsById(drafts: Draft[]): Map<string, Draft> {
  return new Map(
    drafts.flatMap((draft) =>
      (draft.member ? identifiersOf(draft.member, draft.kind.aliases ?? []) : []).map((id) => [id, draft]),
    ),
  );
}

/** Deleting a rule that has moved into its parent's list would take it out of EC2 just after the parent has kept it. */
function withHandovers(drafts: Draft[]): Draft[] {
  const staying = new Map(
    drafts.flatMap(({ action, member, desired }) =>
      member && desired && action !== 'replace' ? [[member.id, desired]] : [],
    ),
  );
  return drafts.map((draft) => {
    const place =
      draft.action === 'delete' && draft.member && !draft.member.stray && draft.kind.inlineIn?.(draft.member.args);
    const parent = place && staying.get(place.id);
    if (!place || !parent || !(place.argument in parent.args || parent.unknown.includes(place.argument))) return draft;
    return {
      ...draft,
      isHandedOver: true,
      effects: [],
      reason: `only from the record, as the inline ${place.argument} of ${place.id} takes over`,
    };
  });
}

/** As in Terraform, a single resource that gains a `count` becomes member 0, and the other way round. */
function rekeyed(members: Member[], wanted: ReadonlyMap<Key, Desired>): Member[] {
  const [from, to] = wanted.has(null) ? [0, null] : [null, 0];
  if (!wanted.has(to) || members.some(({ key }) => key === to)) return members;
  return members.map((member) => (member.key === from ? { ...member, key: to } : member));
}

/** A block works from the record, in which only unfinished work calls for a step with no change of value. */
function withRedo(member: Member, redo: Observation['redo']): Member {
  if (!redo) return member;
  const was = member.unfinished ?? { fresh: false, paths: [], toward: {}, observed: {}, reason: redo.reason };
  return { ...member, unfinished: { ...was, paths: uniq([...was.paths, ...redo.paths]) } };
}

/** A disk that someone has grown reads as one to shrink. An unchanged file must not cost its data. */
function refuseDestructiveRepair({ address, key, differences, drift, effects }: Draft, sensitive: string[]): void {
  const forced = differences.filter(({ forcesReplacement }) => forcesReplacement);
  const repairs = drift.filter(({ path, before }) =>
    forced.some((change) => change.path === path && equal(change.after, before)),
  );
  const [repair] = repairs;
  if (!repair || repairs.length < forced.length || !effects.includes('data loss')) return;
  throw StackError.at(
    [memberAddress(address, key), repair.path],
    `was changed to ${JSON.stringify(masked(repair.after, repair.path, sensitive))} outside Holdfast, and only a replacement could put it back; set the stack to that value`,
  );
}

type Decision = Pick<Draft, 'action' | 'differences' | 'effects' | 'reason'>;

function decide(kind: KindSchema, member: Member, desired: Desired, eviction: string | undefined): Decision {
  const differences = compare(kind, member, desired);
  const isForced = differences.some((difference) => difference.forcesReplacement);
  if (isForced || eviction) {
    return {
      action: 'replace',
      differences,
      effects: kind.removalEffects?.(member) ?? [],
      reason: isForced ? undefined : eviction,
    };
  }
  if (differences.length === 0 && !member.unfinished) return { differences, effects: [] };
  const paths = differences.map(({ path }) => path);
  const lasting: Effect[] = paths.some((path) => isIrreversible(kind, path)) ? ['cannot be undone'] : [];
  return {
    action: 'update',
    differences,
    effects: uniq([...(kind.updateEffects?.(paths, member).effects ?? []), ...lasting]),
    reason: member.unfinished && (member.unfinished.reason ?? 'an earlier operation left it unfinished'),
  };
}

function valueAfter({ kind, action, member, desired = { args: {}, unknown: [] }, differences, hold }: Draft): PlainMap {
  const inZone = (zone: Json | undefined): PlainMap => (kind.zone && zone ? { [kind.zone.argument]: zone } : {});
  if (!member || action === 'replace') return { ...promisedValue(kind, desired, member), ...inZone(hold?.zone) };
  if (member.unfinished?.fresh) {
    // Of a member that was never seen ready, only the ID and the zone are certain.
    return { ...promisedValue(kind, desired, member), id: memberValue(member).id, ...inZone(zoneOf(kind, member)) };
  }
  const paths = differences.map(({ path }) => path);
  const changing = [...desired.unknown, ...(kind.updateEffects?.(paths, member).changing ?? [])];
  const now = { ...memberValue(member), ...desired.args };
  return Object.fromEntries(
    readableNames(kind).map((name) => [name, changing.includes(name) ? UNKNOWN : (now[name] ?? null)]),
  );
}

function failureOf({ status, code = status, message = '' }: Observation): string {
  return describeProblem({ code, message });
}
