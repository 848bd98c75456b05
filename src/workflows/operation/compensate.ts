import type { ApplyOrder } from '../../model/order.js';
import { unpack } from '../../model/pack.js';
import type { Member } from '../../model/record.js';
import type { Book } from '../book.js';
import { tearDown } from '../teardown.js';
import type { Operation } from './state.js';

/**
 * Cleans up after an apply that stopped short. No cancel reaches this, and each block's work is bounded in time.
 *
 * @returns Whether it rolled back. Otherwise what was done is kept, by policy or because the apply had committed.
 */
export async function compensate(operation: Operation, { onFailure }: ApplyOrder): Promise<boolean> {
  const { estate } = operation;
  const isCommitted =
    operation.hasDeleted ||
    Object.values(estate.logs).some(
      ({ committed, updates }) =>
        committed || unpack(updates).some(({ lasting, paths }) => lasting && paths.length > 0),
    );
  const rollsBack = onFailure === 'rollback' && !isCommitted;
  if (onFailure === 'rollback' && isCommitted) {
    operation.warnings.push(
      'It had already done something that cannot be undone, so it was not rolled back. The next apply finishes the change.',
    );
  }

  const remove = (member: Member, book: Book, address: string): boolean => {
    const isOurs = book.made.has(member.id);
    if (!member.unfinished?.fresh) return isOurs && rollsBack;
    // A replacement that never became ready gives way to the one that it was to replace.
    const hasPredecessor = (): boolean =>
      [...book.members.values()].some(({ key, id, stray }) => key === member.key && id !== member.id && !stray);
    return (
      estate.traits(address).discardUnready || (isOurs && (rollsBack || (onFailure === 'rollback' && hasPredecessor())))
    );
  };
  operation.enter('undoing');
  const interference = await tearDown(estate, {
    remove,
    // An update is never left half-way, whatever the policy: that could be a server that is stopped.
    undo: ({ lasting, result }) => !lasting && (result === 'unfinished' || (rollsBack && result === 'updated')),
    reason: rollsBack ? 'rolled back' : 'it never became ready',
    shouldStop: () => false,
  });
  if (interference)
    operation.attention.push(
      `${interference.address ?? estate.header.name}: while it was being undone, ${interference.message}`,
    );
  return rollsBack;
}
