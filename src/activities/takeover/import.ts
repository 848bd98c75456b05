import type { JsonObject } from '../../model/json.js';
import { type Key, memberAddress } from '../../model/keys.js';
import { inParallel } from '../../model/lists.js';
import { currentMembers, identifiersOf, membersOf } from '../../model/record.js';
import { holderTag, OwnerTag } from '../../model/tags.js';
import type { Desired } from '../../stack/arguments.js';
import type { CompiledStack } from '../../stack/compile.js';
import { didYouMean } from '../../stack/suggest.js';
import type { Ec2 } from '../aws/ec2.js';
import { ProblemError } from '../aws/errors.js';
import { driverOf } from '../drivers/index.js';
import { listStacks, readStacksIn } from '../stacks.js';
import { type Adopted, type Candidate, examine, findByArguments, type Haul, walk } from './walk.js';

const MOST_FAULTS_SHOWN = 20;

/** Reads the resources that a user has named. If any cannot be taken over, none is. */
export async function findNamed(
  ec2: Ec2,
  stack: CompiledStack,
  lookups: Record<string, JsonObject>,
  haul: Haul,
  ids: Record<string, string>,
): Promise<void> {
  const open = new Map(Object.entries(ids));
  const addresses: string[] = [];
  const faults: string[] = [];
  const owners = await ownersOfUntagged(ec2, stack, haul);
  await walk(stack, lookups, haul, async (address, wanted) => {
    const driver = driverOf(address);
    const recorded = new Map(currentMembers(haul.members(address)).map((member) => [member.key, member]));
    const named = new Map<Key, string>();
    for (const key of wanted.keys()) {
      const label = memberAddress(address, key);
      const [given, member] = [open.get(label), recorded.get(key)];
      addresses.push(label);
      open.delete(label);
      if (given === undefined) continue;
      if (!member) named.set(key, given);
      else if (isKnownById(address) && !identifiersOf(member, ['id']).includes(given))
        faults.push(`${label} is already ${member.id}`);
    }
    const adopted = await examine(ec2, driver, await locate(ec2, address, named, wanted), wanted);
    const taken = new Set<string>();
    for (const [key, given] of named) {
      const one = adopted.find((candidate) => candidate.key === key);
      const fault = !one
        ? absence(address, given)
        : taken.has(one.id)
          ? `${one.id} is named twice`
          : ownership(address, one, haul, owners);
      if (fault) faults.push(`${memberAddress(address, key)}: ${fault}`);
      if (one) taken.add(one.id);
    }
    return adopted;
  });
  for (const label of open.keys()) faults.push(`${label} is not a member of the stack${didYouMean(label, addresses)}`);
  if (faults.length === 0) return;
  const more = faults.length > MOST_FAULTS_SHOWN ? [`and ${faults.length - MOST_FAULTS_SHOWN} more`] : [];
  throw new ProblemError('invalid', 'CannotImport', [...faults.slice(0, MOST_FAULTS_SHOWN), ...more].join('\n'));
}

function isKnownById(address: string): boolean {
  const { search, partTag } = driverOf(address);
  return search !== undefined && partTag === undefined;
}

async function locate(
  ec2: Ec2,
  address: string,
  named: Map<Key, string>,
  wanted: Map<Key, Desired>,
): Promise<Candidate[]> {
  const driver = driverOf(address);
  const chosen = [...wanted].filter(([key]) => named.has(key));
  if (!driver.search) return findByArguments(ec2, address, chosen);
  if (!driver.locate) return [...named].map(([key, id]) => ({ key, id }));
  const candidates: Candidate[] = [];
  await inParallel(chosen, 8, async ([key, { args, unknown }]) => {
    const canTell = isKnownById(address) || unknown.length === 0;
    const found = canTell ? await driver.locate?.(ec2, named.get(key) ?? '', args) : undefined;
    if (found) candidates.push({ key, id: found.seen.id, glimpse: found.seen, parts: found.parts });
  });
  return candidates;
}

function absence(address: string, given: string): string {
  return isKnownById(address)
    ? `EC2 shows no ${driverOf(address).kind.type} ${given}`
    : 'EC2 shows nothing that equals its arguments, by which this kind is known; import what it refers to along with it';
}

function ownership(
  address: string,
  { id, seen }: Adopted,
  { record, ours }: Haul,
  owners: Map<string, string>,
): string | undefined {
  const tags = seen.tags ?? {};
  if (ours.has(id)) return `${id} is already another member of this stack`;
  if (owners.has(id)) return `${id} belongs to the stack ${owners.get(id)}`;
  // Its own tags are on what an import that was terminated had got to.
  const isOwn =
    [record.stackId, holderTag(record)].includes(tags[OwnerTag.stackId] ?? '') && tags[OwnerTag.address] === address;
  if (tags[OwnerTag.stackId] === undefined || isOwn) return undefined;
  return `${id} belongs to ${tags[OwnerTag.address]} of the stack ${tags[OwnerTag.stack]}; release it from there, or recover that stack if it has no record`;
}

/** What takes no tags is a stack's only by its record. */
async function ownersOfUntagged(ec2: Ec2, stack: CompiledStack, { record }: Haul): Promise<Map<string, string>> {
  if (stack.blocks.every(({ address }) => driverOf(address).search)) return new Map();
  const others = (await readStacksIn(ec2.target, await listStacks())).filter(
    (state) => state.record.name !== record.name,
  );
  return new Map(
    others.flatMap(({ record: { name, blocks } }) =>
      Object.values(blocks).flatMap((block) => membersOf(block).map(({ id }) => [id, name])),
    ),
  );
}
