import { keysOf } from '../../model/keys.js';
import type { ScheduledBlock } from '../../model/plan.js';
import { attemptPrefix } from '../../model/tags.js';
import { resourceValues } from '../../stack/scope.js';
import type { Operation } from './state.js';

/**
 * Hands one block, with the values that it reads, to its resource workflow.
 *
 * @param index Its place in the schedule.
 * @param lasting This is the last pass, for the updates that cannot be undone.
 */
export async function convergeBlock(
  operation: Operation,
  block: ScheduledBlock,
  index: number,
  lasting: boolean,
): Promise<void> {
  const { estate, input, missing, deadlineAt = Infinity } = operation;
  const { address, source, stackTags, capacity, count, create, update, replace, replaceInTurn, carried, rolloutSize } =
    block;
  operation.pending.delete(address);
  if (waitsForSkipped(operation, block)) {
    if (!operation.passedOver.includes(address)) operation.passedOver.push(address);
    missing.set(address, create);
    return;
  }
  const reads = Object.keys(source.reads);
  const resources = resourceValues(source, Object.fromEntries(reads.map((name) => [name, estate.ledger(name).block])));
  const gaps = [...missing].filter(([name]) => reads.includes(name));
  const keys = lasting
    ? { create: [], update: block.updateLast, replace: [], replaceInTurn: [] }
    : { create, update, replace, replaceInTurn };
  const { name: stack, stackId } = estate.header;
  const failure = await estate.dispatch(
    address,
    {
      to: 'converge',
      owner: { stack, stackId },
      block: { address, source, stackTags, capacity, resources, missing: Object.fromEntries(gaps) },
      orders: { ...keys, count: keysOf(count).length, carried, rolloutSize, lasting },
      attempts: attemptPrefix(stackId, input.operationId, index),
      deadlineAt,
      followsClearing: operation.hasDeleted || replaceInTurn.length > 0,
    },
    operation.shouldStopBlocks,
  );
  operation.fail(failure);
  const { shortfall, skipped = [] } = estate.ledger(address).log;
  const unmade = [...(shortfall?.keys ?? []), ...skipped.filter((key) => create.includes(key))];
  if (unmade.length > 0) missing.set(address, unmade);
}

/** `depends_on` names no member, so it is met by a block that has its minimum, and not by one that was skipped. */
function waitsForSkipped({ estate, passedOver }: Operation, { dependsOn, source }: ScheduledBlock): boolean {
  return dependsOn.some(
    (name) => !(name in source.reads) && (passedOver.includes(name) || estate.ledger(name).log.skipped),
  );
}
