// What has been found, as a record and a plan take it.
import { uniq } from 'es-toolkit';
import type { Observation } from '../../kinds/schema.js';
import type { CompiledStack } from '../../language/compile.js';
import { compareKeys } from '../../model/keys.js';
import { pack } from '../../model/pack.js';
import type { TakenBlock } from '../../model/plan.js';
import { type BlockRecord, emptyBlock, identifiersOf, textHeldBy } from '../../model/record.js';
import type { Findings } from './walk.js';

export function takenIn({ adopted, hosted }: Findings): TakenBlock[] {
  return [...adopted].map(([address, members]) => ({
    address,
    hosted: hosted.get(address),
    members: members.map(({ key, id, parts }) => ({ key, id, parts })).sort((a, b) => compareKeys(a.key, b.key)),
  }));
}

/** The new members hold their arguments as they are, in more detail than a plan reads. */
export function noteAdopted({ adopted }: Findings, observations: Map<string, Observation>): void {
  for (const { seen } of [...adopted.values()].flat()) observations.set(seen.id, { ...seen, args: {} });
}

/** A block depends on what the file says, and on whatever its members name: the file may have moved on since. */
export function blocksOf(stack: CompiledStack, findings: Findings): Record<string, BlockRecord> {
  const addresses = uniq([...Object.keys(findings.record.blocks), ...findings.adopted.keys()]);
  const holders = new Map(
    addresses.flatMap((address) =>
      findings.members(address).flatMap((member) => identifiersOf(member, []).map((id) => [id, address])),
    ),
  );
  const blocks = addresses.map((address): [string, BlockRecord] => {
    const was = findings.record.blocks[address] ?? emptyBlock();
    if (!findings.adopted.has(address)) return [address, was];
    const members = findings.members(address);
    const {
      dependsOn = [],
      timeouts = was.timeouts,
      preventDestroy = was.preventDestroy,
    } = stack.blockAt.get(address) ?? {};
    const hosted = findings.hosted.get(address);
    const { looseReferences } = stack.catalog.kindOf(address, hosted);
    const named = members
      .flatMap((member) => textHeldBy(member, looseReferences))
      .flatMap((text) => holders.get(text) ?? []);
    const uses = uniq([...was.dependsOn, ...dependsOn, ...named]).filter((other) => other !== address);
    const sensitive = uniq([...(was.sensitive ?? []), ...(findings.sensitive.get(address) ?? [])]);
    return [
      address,
      {
        ...was,
        members: pack(members),
        dependsOn: uses,
        timeouts,
        preventDestroy,
        hosted,
        ...(sensitive.length > 0 && { sensitive }),
      },
    ];
  });
  return Object.fromEntries(blocks);
}
