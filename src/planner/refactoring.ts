// Brings a record in line with the stack's `moved` and `removed`, before anything is planned.
import type { CompiledStack } from '../language/compile.js';
import { Refactorings } from '../language/graph/refactoring.js';
import { StackError } from '../language/issues.js';
import { type AddressStep, formatAddress, parseAddress } from '../model/address.js';
import { type Key, memberAddress } from '../model/keys.js';
import { groupBy } from '../model/lists.js';
import { type Move, withMoves } from '../model/moves.js';
import { pack, unpack } from '../model/pack.js';
import { isEmptyBlock, membersOf, type StackRecord } from '../model/record.js';
import type { Survey } from '../model/takeover.js';
import type { Draft } from './draft.js';

export interface Refactored {
  /** With the moves made, and without the members that are let go. */
  record: StackRecord;
  moves: Move[];
  forgotten: Survey['taken'];
  warnings: string[];
}

export function stepsOfMember(address: string, key: Key): AddressStep[] {
  return parseAddress(memberAddress(address, key)) ?? [];
}

export function placeAt(steps: readonly AddressStep[]): { address: string; key: Key } {
  const { name = '', key = null } = steps.at(-1) ?? {};
  return { address: formatAddress([...steps.slice(0, -1), { name, key: null }]), key };
}

export function refactor({ configuration }: CompiledStack, before: StackRecord): Refactored {
  const refactorings = new Refactorings(configuration.root);
  if (refactorings.isEmpty) return { record: before, moves: [], forgotten: [], warnings: [] };

  const members = Object.entries(before.blocks).flatMap(([from, block]) =>
    [
      ...membersOf(block),
      ...(block.missing ? unpack(block.missing).map(({ member }) => ({ ...member, stray: 'missing' })) : []),
    ].map(({ id, key: fromKey, stray }) => {
      const { address: to, key } = placeAt(refactorings.destinationOf(stepsOfMember(from, fromKey)));
      return { id, from, fromKey, to, key, stray, start: memberAddress(from, fromKey), end: memberAddress(to, key) };
    }),
  );
  const occupied = new Set(members.flatMap(({ start, end, stray }) => (start === end && !stray ? [end] : [])));
  const moving = members.filter(({ start, end }) => start !== end && !occupied.has(end));
  const blocked = members.filter(({ start, end, stray }) => start !== end && occupied.has(end) && !stray);
  for (const [first, ...others] of groupBy(
    moving.filter(({ stray }) => !stray),
    ({ end }) => end,
  )) {
    const rival = others.find(({ start }) => start !== first.start);
    if (rival)
      throw StackError.at(
        [first.end],
        `both ${first.start} and ${rival.start} would be moved here, and one of them deleted`,
      );
  }
  const moves = groupBy(moving, ({ from, to }) => `${from} ${to}`).map((alike) => ({
    from: alike[0].from,
    to: alike[0].to,
    members: alike.map(({ id, key, fromKey, stray }) => ({ id, key, fromKey, ...(stray && { isStray: true }) })),
  }));

  const forgotten: Survey['taken'] = [];
  const blocks = Object.entries(withMoves(before.blocks, moves)).flatMap(([address, block]) => {
    const all = membersOf(block);
    const leaving = all.filter(({ stray }) => !stray && refactorings.isForgotten(stepsOfMember(address, null)));
    if (leaving.length > 0) forgotten.push({ address, members: leaving.map(({ key, id }) => ({ key, id })) });
    const left = leaving.length > 0 ? { ...block, members: pack(all.filter(({ stray }) => stray)) } : block;
    return isEmptyBlock(left) ? [] : [[address, left]];
  });
  const warnings = blocked.map(({ start, end }) => `${start} is not moved, as the stack already holds ${end}`);
  return { record: { ...before, blocks: Object.fromEntries(blocks) }, moves, forgotten, warnings };
}

/** The next apply, or a recovery, would move the new member away in its turn. */
export function refuseRefilled({ configuration }: CompiledStack, drafts: Draft[]): void {
  const refactorings = new Refactorings(configuration.root);
  for (const { address, key, offered } of refactorings.isEmpty ? [] : drafts) {
    const steps = stepsOfMember(address, key);
    if (offered && refactorings.destinationOf(steps) !== steps)
      throw StackError.at([memberAddress(address, key)], 'is moved, and is still in the configuration');
  }
}
