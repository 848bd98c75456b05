// Goes through a stack in dependency order, so that each block's arguments hold the IDs found for those before it.

import { forEachAsync } from 'es-toolkit';
import type { Catalog } from '../../kinds/catalog.js';
import type { Kind } from '../../kinds/kind.js';
import type { Tags } from '../../kinds/provider.js';
import { withhold } from '../../kinds/redaction.js';
import { hostedOf, type Observation } from '../../kinds/schema.js';
import { type Desired, promisedValue } from '../../language/passes/arguments.js';
import { readableNames } from '../../language/passes/member-view.js';
import type { Pass } from '../../language/passes/pass.js';
import type { PlainMap } from '../../language/plain.js';
import type { Hosted } from '../../model/hosted.js';
import type { JsonObject } from '../../model/json.js';
import type { Key } from '../../model/keys.js';
import { groupBy, indexById } from '../../model/lists.js';
import {
  currentMembers,
  identifiersOf,
  type Member,
  membersOf,
  memberValue,
  type StackRecord,
} from '../../model/record.js';
import type { Leftover } from '../../model/takeover.js';
import { type Adoption, adopt, withObserved } from '../../planner/adoption.js';
import { type Learned, learn } from '../lookups.js';
import type { Session } from '../session.js';
import { alongWithOwners } from './completions.js';

const LANES = 8;

export interface Candidate {
  key: Key;
  id: string;
  /** What a search has shown of it. */
  glimpse?: Observation;
  /** Set where `glimpse` is all that can be read until these have been tagged. */
  parts?: string[];
  /** Holdfast's tags on a hosted one. */
  owner?: Tags;
}

export type Adopted = Adoption & Candidate & { seen: Observation };

/** What has been found so far. */
export class Findings {
  readonly adopted = new Map<string, Adopted[]>();
  readonly left: Leftover[] = [];
  readonly warnings: string[] = [];
  /** By address, as the stack has them. */
  readonly sensitive = new Map<string, string[]>();
  readonly hosted = new Map<string, Hosted | undefined>();
  /** Every ID by which an argument can name a member, recorded or found. */
  readonly ours = new Set<string>();

  constructor(
    readonly kinds: Catalog,
    readonly record: StackRecord,
  ) {
    for (const [address, block] of Object.entries(record.blocks)) {
      this.hosted.set(address, block.hosted);
      this.own(address, membersOf(block));
    }
  }

  add(address: string, adopted: Adopted[]): void {
    if (adopted.length > 0) this.adopted.set(address, adopted);
    this.own(
      address,
      adopted.map(({ member }) => member),
    );
  }

  members(address: string): Member[] {
    return [
      ...membersOf(this.record.blocks[address]),
      ...(this.adopted.get(address) ?? []).map(({ member }) => member),
    ];
  }

  private own(address: string, members: Member[]): void {
    const { aliases = [] } = this.kinds.kindOf(address, this.hosted.get(address));
    for (const member of members) for (const id of identifiersOf(member, aliases)) this.ours.add(id);
  }
}

/** Each block is taken once, as soon as all that it depends on is known. */
export function walk(
  session: Session,
  start: Learned,
  findings: Findings,
  take: (address: string, kind: Kind, wanted: Map<Key, Desired>, dependsOn: string[]) => Promise<Adopted[]>,
): Promise<Learned> {
  const taken = new Set<string>();
  return learn(session, start, async (pass: Pass) => {
    for (const block of pass.blocks()) {
      const { address, kind } = block;
      const { count, wanted } = pass.wanted(block);
      withhold(
        [...wanted.values()].map(({ args }) => args),
        pass.sensitive.get(address),
      );
      if (!taken.has(address)) {
        findings.hosted.set(address, hostedOf(kind));
        const served = session.kinds.kindOf(address, hostedOf(kind));
        findings.add(
          address,
          kind.completes
            ? alongWithOwners(kind, wanted, findings)
            : await take(address, served, wanted, block.dependsOn),
        );
      }
      taken.add(address);
      findings.sensitive.set(address, pass.sensitive.get(address) ?? []);
      const found = new Map(
        currentMembers(findings.members(address)).map((member) => [member.key, memberValue(member)]),
      );
      const values = [...wanted].map(([key, desired]): PlainMap => {
        const value = found.get(key);
        return value
          ? Object.fromEntries(readableNames(kind).map((name) => [name, value[name] ?? null]))
          : promisedValue(kind, desired);
      });
      pass.settle(block, { count, values, isChanging: [...wanted.keys()].some((key) => !found.has(key)) });
    }
  });
}

/** Reads candidates in full, and leaves out those that do not show alive. The best for each key comes last. */
export async function examine(
  session: Session,
  kind: Kind,
  candidates: Candidate[],
  wanted: ReadonlyMap<Key, Desired>,
): Promise<Adopted[]> {
  // What it is merely attached to may be someone else's doing, so that counts only where the stack says so too.
  const unclaimed = Object.fromEntries((kind.looseReferences ?? []).map((name) => [name, null]));
  const glimpsed = ({ glimpse }: Candidate): JsonObject => withObserved({}, { ...glimpse?.args, ...unclaimed });
  const subjects = candidates
    .filter(({ parts }) => !parts && !kind.hosted)
    .map((candidate) => ({
      id: candidate.id,
      args: { ...glimpsed(candidate), ...wanted.get(candidate.key)?.args },
      attributes: candidate.glimpse?.attributes ?? {},
    }));
  const read = kind.examine ?? kind.inspect ?? kind.read;
  const observations = indexById(subjects.length > 0 ? await read(await session.calls.clientOf(kind), subjects) : []);
  const adopted = candidates.flatMap((candidate): Adopted[] => {
    const seen = candidate.parts || kind.hosted ? candidate.glimpse : observations.get(candidate.id);
    if (!seen || seen.status === 'gone' || seen.status === 'deleting') return [];
    const desired = wanted.get(candidate.key) ?? { args: withObserved(glimpsed(candidate), seen.args), unknown: [] };
    return [{ ...candidate, ...adopt(kind, candidate.key, seen, desired), seen }];
  });
  return groupBy(adopted, ({ key }) => JSON.stringify(key)).flatMap((rivals) =>
    rivals.sort((a, b) => b.distance - a.distance),
  );
}

/** Such a kind has neither tags nor an ID of its own to go by. */
export function isKnownByArguments({ takesTags, checkVacant, hosted }: Kind): boolean {
  return !takesTags && !hosted && checkVacant !== undefined;
}

export async function findByArguments(
  session: Session,
  address: string,
  wanted: [Key, Desired][],
): Promise<Candidate[]> {
  const kind = session.kinds.kindOf(address, undefined);
  const client = await session.calls.clientOf(kind);
  const candidates: Candidate[] = [];
  await forEachAsync(
    wanted.filter(([, { unknown }]) => unknown.length === 0),
    async ([key, { args }]) => {
      const [found] = await kind.find(client, { key: '', address, args, notes: {} });
      if (found) candidates.push({ key, id: found.id });
    },
    { concurrency: LANES },
  );
  return candidates;
}
