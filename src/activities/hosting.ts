// Holds a stack to the record's word on which of its blocks a provider serves.
import type { CompiledStack } from '../language/compile.js';
import { StackError } from '../language/issues.js';
import { membersOf, type StackRecord } from '../model/record.js';
import { compareVersions } from '../model/versions.js';
import type { Learned } from './lookups.js';

/** A native kind cannot read what a provider has made, so a block that is hosted stays so. */
export function keepingHosts(learned: Learned, { blocks }: StackRecord): Learned {
  const { stack } = learned;
  const kept = Object.keys(blocks).filter(
    (address) => blocks[address]?.hosted && !stack.blockAt.get(address)?.kind.hosted,
  );
  if (kept.length === 0) return learned;
  const hosted = new Map(kept.map((address) => [address, 'its provider has made its members']));
  return { ...learned, stack: stack.knowing({ counts: new Map(), hosted }) };
}

/** @throws StackError */
export function refuseChangeOfHost(stack: CompiledStack, { blocks }: StackRecord): void {
  for (const { address, path, kind } of stack.blocks) {
    const [release, block] = [kind.hosted?.release, blocks[address]];
    if (!release || membersOf(block).length === 0) continue;
    const { source, version } = block?.hosted ?? {};
    if (source === undefined || version === undefined)
      throw StackError.at(path, 'its native kind has made it, and cannot serve it as it is now');
    if (source !== release.source)
      throw StackError.at(path, `was made by ${source}, and cannot pass to ${release.source}`);
    if (compareVersions(release.version, version) < 0)
      throw StackError.at(path, `was last applied with ${source} ${version}, and cannot go back to ${release.version}`);
  }
}
