import { forEachAsync } from 'es-toolkit';
import { ProblemError } from '../../kinds/errors.js';
import type { Kind } from '../../kinds/kind.js';
import type { CompiledStack } from '../../language/compile.js';
import type { Desired } from '../../language/passes/arguments.js';
import { didYouMean } from '../../language/suggest.js';
import { PROVIDER_ARGUMENT } from '../../model/hosted.js';
import { type JsonObject, own } from '../../model/json.js';
import { type Key, memberAddress } from '../../model/keys.js';
import { currentMembers, identifiersOf, idsIn } from '../../model/record.js';
import { addressTag, holderTag, OwnerTag } from '../../model/tags.js';
import type { Imported } from '../../model/takeover.js';
import type { Learned } from '../lookups.js';
import type { Session } from '../session.js';
import { serviceOf } from '../session.js';
import { listStacks, readStacksIn } from '../stacks.js';
import {
  type Adopted,
  type Candidate,
  examine,
  type Findings,
  findByArguments,
  isKnownByArguments,
  walk,
} from './walk.js';

const MOST_FAULTS_SHOWN = 20;
const PLACING = [PROVIDER_ARGUMENT, 'region'];

/** Reads the resources that a user has named. If any cannot be taken over, none is. */
export async function findNamed(
  session: Session,
  start: Learned,
  findings: Findings,
  { ids, states = {} }: Imported,
): Promise<Learned> {
  const open = new Map(Object.entries(ids));
  const addresses: string[] = [];
  const faults: string[] = [];
  const owners = await ownersOfUntagged(session, start.stack, findings);
  const learned = await walk(session, start, findings, async (address, kind, wanted) => {
    const recorded = new Map(currentMembers(findings.members(address)).map((member) => [member.key, member]));
    const named = new Map<Key, string>();
    for (const key of wanted.keys()) {
      const label = memberAddress(address, key);
      const [given, member] = [open.get(label), recorded.get(key)];
      addresses.push(label);
      open.delete(label);
      if (given === undefined) continue;
      if (!member) named.set(key, given);
      else if (
        isKnownById(kind) &&
        ![label, ...identifiersOf(member, kind.hosted ? (kind.aliases ?? []) : ['id'])].includes(given)
      )
        faults.push(`${label} is already ${member.id}`);
    }
    const adopted = await examine(
      session,
      kind,
      await locate(session, address, kind, { named, states }, wanted),
      wanted,
    );
    const taken = new Set<string>();
    for (const [key, given] of named) {
      const one = adopted.find((candidate) => candidate.key === key);
      const fault = !one
        ? absence(kind, given)
        : taken.has(one.id)
          ? `${one.id} is named twice`
          : ownership(address, one, findings, owners);
      if (fault) faults.push(`${memberAddress(address, key)}: ${fault}`);
      if (one) taken.add(one.id);
    }
    return adopted;
  });
  for (const label of open.keys()) faults.push(`${label} is not a member of the stack${didYouMean(label, addresses)}`);
  if (faults.length === 0) return learned;
  const more = faults.length > MOST_FAULTS_SHOWN ? [`and ${faults.length - MOST_FAULTS_SHOWN} more`] : [];
  throw new ProblemError('invalid', 'CannotImport', [...faults.slice(0, MOST_FAULTS_SHOWN), ...more].join('\n'));
}

function isKnownById(kind: Kind): boolean {
  return !isKnownByArguments(kind) && kind.partTag === undefined;
}

async function locate(
  session: Session,
  address: string,
  kind: Kind,
  { named, states }: { named: Map<Key, string>; states: Record<string, JsonObject> },
  wanted: Map<Key, Desired>,
): Promise<Candidate[]> {
  const chosen = [...wanted].filter(([key]) => named.has(key));
  if (isKnownByArguments(kind)) return findByArguments(session, address, chosen);
  if (!kind.locate) return [...named].map(([key, id]) => ({ key, id }));
  const candidates: Candidate[] = [];
  await forEachAsync(
    chosen,
    async ([key, { args, unknown }]) => {
      // Its provider would be asked in the wrong place.
      if (kind.hosted && unknown.some((name) => PLACING.includes(name)))
        throw new ProblemError(
          'invalid',
          'CannotImport',
          `${address}: its region and its provider's settings have to be known; import what they refer to along with it`,
        );
      const canTell = isKnownById(kind) || unknown.length === 0;
      const label = memberAddress(address, key);
      const found = canTell
        ? await kind.locate?.(await session.calls.clientOf(kind), named.get(key) ?? '', args, {
            address: label,
            state: own(states, label),
          })
        : undefined;
      if (found)
        candidates.push({ key, id: found.seen.id, glimpse: found.seen, parts: found.parts, owner: found.owner });
    },
    { concurrency: 8 },
  );
  return candidates;
}

function absence(kind: Kind, given: string): string {
  return isKnownById(kind)
    ? `${serviceOf(kind)} shows no ${kind.type} ${given}`
    : `${serviceOf(kind)} shows nothing that equals its arguments, by which this kind is known; import what it refers to along with it`;
}

function ownership(
  address: string,
  { id, seen, owner }: Adopted,
  { record, ours }: Findings,
  owners: Map<string, string>,
): string | undefined {
  const tags = owner ?? seen.tags ?? {};
  if (ours.has(id)) return `${id} is already another member of this stack`;
  if (owners.has(id)) return `${id} belongs to the stack ${owners.get(id)}`;
  // Its own tags are on what an import that was terminated had got to.
  const isOwn =
    [record.stackId, holderTag(record)].includes(tags[OwnerTag.stackId] ?? '') &&
    (owner !== undefined || tags[OwnerTag.address] === addressTag(address));
  if (tags[OwnerTag.stackId] === undefined || isOwn) return undefined;
  return `${id} belongs to ${tags[OwnerTag.address]} of the stack ${tags[OwnerTag.stack]}; release it from there, or recover that stack if it has no record`;
}

/** What takes no tags is a stack's only by its record. */
async function ownersOfUntagged(
  session: Session,
  stack: CompiledStack,
  { record }: Findings,
): Promise<Map<string, string>> {
  if (stack.blocks.every(({ address, kind }) => session.kinds.kindOf(address, kind.hosted?.release).takesTags))
    return new Map();
  const others = (await readStacksIn(session.target, await listStacks())).filter(
    (state) => state.record.name !== record.name,
  );
  return new Map(others.flatMap((state) => idsIn(state.record).map((id) => [id, state.record.name])));
}
