// Holds what is to be made to the zone of a disk that depends on it. Otherwise a fallback, or EC2's own pick, could
// leave the disk behind, and a disk that takes its zone from its instance would be replaced by an empty one.

import { StackError } from '../language/issues.js';
import type { Desired } from '../language/passes/arguments.js';
import { allOptions } from '../language/passes/options.js';
import { memberAddress } from '../model/keys.js';
import { membersOf, memberValue } from '../model/record.js';
import { type Draft, type Drafts, draftsById, isMade, isSurelyReplaced, type PlanInput } from './draft.js';
import { draftChanges } from './drafting.js';
import { leavesZoneOpen, type ReasonedHold, zoneOf } from './making.js';
import { Tracer } from './trace.js';

export interface Held extends Drafts {
  tracer: Tracer;
  /** The disks whose zone, though unknown, cannot be the one that they are in: the stack puts its source elsewhere. */
  moved: Set<Draft>;
  /** The attachments that are bound to fail, each with the zone of its disk. */
  outOfReach: Map<Draft, string>;
  /** The IDs outside the stack whose zones would settle more, if they were read. */
  unread: Set<string>;
}

/**
 * Whether a member will be in a given zone. `unsure` is for a value that is known only during the apply, and `torn` for
 * a member that something else holds to another zone.
 */
type Reach = 'there' | 'elsewhere' | 'unsure' | 'torn';

/**
 * A hold makes a zone known, which can call for another, so this drafts until none is added.
 *
 * @throws StackError
 */
export function draftWithHolds(input: PlanInput, evicted: ReadonlyMap<string, string>): Held {
  const holds = new Map<string, ReasonedHold>();
  const staying = new Set<string>();
  for (;;) {
    const before = holds.size;
    const held = new HoldFinder(input, draftChanges(input, evicted, holds), holds, staying).find();
    if (holds.size === before) return held;
  }
}

class HoldFinder {
  private readonly held: Held;
  private readonly gangs: Set<string>;
  private zones?: Map<string, string>;

  constructor(
    private readonly input: PlanInput,
    drafted: Drafts,
    private readonly holds: Map<string, ReasonedHold>,
    /** The disks that the stack does not ask to move, and that no later hold may move either. */
    private readonly staying: Set<string>,
  ) {
    const tracer = new Tracer(drafted);
    this.held = { ...drafted, tracer, moved: new Set(), outOfReach: new Map(), unread: new Set() };
    this.gangs = new Set(input.stack.blocks.flatMap(({ address, capacity }) => (capacity?.together ? [address] : [])));
  }

  find(): Held {
    const { drafts } = this.held;
    const before = this.holds.size;
    // What has data comes first. The zones that this settles are known only in the next pass.
    for (const draft of drafts) if (draft.kind.holdsData) this.keepInPlace(draft);
    const attachments = drafts.filter((draft) => draft.kind.attaches && isMade(draft));
    if (this.holds.size > before || attachments.length === 0) return this.held;
    const byId = draftsById(drafts.filter(({ action }) => action !== 'delete'));
    for (const attachment of attachments) this.bringTogether(attachment, byId);
    return this.held;
  }

  private keepInPlace(disk: Draft): void {
    const { kind, member, desired, address } = disk;
    const zone = member && zoneOf(kind, member);
    if (!zone || !kind.zone) return;
    if (isSurelyReplaced(disk)) {
      if (!this.staying.has(member.id)) return;
      const message = `is in ${zone} and would lose its data, as what it takes its zone from is needed elsewhere`;
      throw StackError.at([memberAddress(address, disk.key)], message);
    }
    if (!desired?.unknown.includes(kind.zone.argument)) return;
    const source = this.held.tracer.sourceOf(disk, kind.zone.argument);
    if (source && this.hold(source, zone, address) === 'elsewhere') this.held.moved.add(disk);
    else this.staying.add(member.id);
  }

  private bringTogether(attachment: Draft, byId: ReadonlyMap<string, Draft>): void {
    const { attaches = '', endsWith = '' } = attachment.kind;
    const idIn = (argument: string): string => String(attachment.desired?.args[argument] ?? '');
    const named = (argument: string): Draft | undefined =>
      byId.get(idIn(argument)) ?? this.held.tracer.sourceOf(attachment, argument);
    const [host, disk] = [named(endsWith), named(attaches)];
    if (!host) return;
    // With no choice to make and nothing to lose, it is not worth a read: EC2 will say if the two are apart.
    const mayRead = host.action === 'replace' || (isMade(host) && hasChoice(host));
    const zone = disk ? plannedZone(disk) : this.zoneById(idIn(attaches), mayRead);
    if (!zone) return;
    const reach = this.hold(host, zone, disk?.address ?? `the disk of ${attachment.address}`, mayRead);
    if (reach === 'elsewhere' || reach === 'torn') this.held.outOfReach.set(attachment, zone);
  }

  /** Narrows a member to the options that put it in the zone, if it has any. */
  private hold(draft: Draft, zone: string, beside: string, mayRead = true): Reach {
    const earlier = draft.hold ?? this.holds.get(this.nameOf(draft));
    if (earlier) return earlier.zone === undefined ? 'unsure' : earlier.zone === zone ? 'there' : 'torn';
    const planned = plannedZone(draft);
    if (planned) return planned === zone ? 'there' : 'elsewhere';
    if (!isMade(draft) || !draft.offered) return 'unsure';

    const places = allOptions(draft.offered).map((option, at) => this.placeOf(draft, option, at + 1, zone, mayRead));
    const options = places.flatMap((place, at) => (place === 'there' ? [at + 1] : []));
    let isUnsure = places.includes('unsure');
    // Only where no option is there of itself is one's subnet, or whatever else it takes its zone from, held in its turn.
    for (const [at, place] of places.entries()) {
      if (typeof place === 'string' || options.length > 0) continue;
      const reach = this.hold(place, zone, beside, mayRead);
      if (reach === 'there') options.push(at + 1);
      isUnsure ||= reach !== 'elsewhere';
    }
    if (options.length === 0) return isUnsure ? 'unsure' : 'elsewhere';
    this.holds.set(this.nameOf(draft), { options, zone, beside });
    return 'there';
  }

  /** Where an option puts a member, or the member whose undecided zone it shares. */
  private placeOf(draft: Draft, option: Desired, number: number, zone: string, mayRead: boolean): Reach | Draft {
    if (!draft.kind.zone) return 'unsure';
    if (leavesZoneOpen(draft.kind, option)) return 'there';
    const { argument, decidedBy = '' } = draft.kind.zone;
    const { args, unknown } = option;
    const [source] = [argument, decidedBy].flatMap((name) =>
      unknown.includes(name) ? (this.held.tracer.sourceOf(draft, name, number) ?? []) : [],
    );
    const actual =
      args[argument] ??
      this.zoneById(String(args[decidedBy] ?? ''), mayRead) ??
      (source && (plannedZone(source) ?? this.holds.get(this.nameOf(source))?.zone));
    if (actual === undefined) return source ?? 'unsure';
    return actual === zone ? 'there' : 'elsewhere';
  }

  private nameOf({ address, key }: Draft): string {
    return this.gangs.has(address) ? address : memberAddress(address, key);
  }

  private zoneById(id: string, mayRead: boolean): string | undefined {
    this.zones ??= knownZones(this.input);
    const zone = this.zones.get(id);
    if (zone === undefined && id !== '' && mayRead) this.held.unread.add(id);
    return zone;
  }
}

function plannedZone({ kind, value }: Draft): string | undefined {
  const zone = kind.zone && value?.[kind.zone.argument];
  return typeof zone === 'string' && zone !== '' ? zone : undefined;
}

function hasChoice({ kind, offered }: Draft): boolean {
  return offered !== undefined && (allOptions(offered).length > 1 || leavesZoneOpen(kind, offered));
}

/** A member shows its own zone, and that of whatever decided it, even when it has since been deleted. */
function knownZones({ stack, record, zones = new Map() }: PlanInput): Map<string, string> {
  const known = new Map(zones);
  for (const [address, block] of Object.entries(record.blocks)) {
    const kind = stack.catalog.kindOf(address, block.hosted);
    for (const member of kind.zone ? membersOf(block) : []) {
      const zone = zoneOf(kind, member);
      const decider = memberValue(member)[kind.zone?.decidedBy ?? ''];
      if (zone) for (const id of [member.id, decider]) if (typeof id === 'string' && id !== '') known.set(id, zone);
    }
  }
  return known;
}
