import { unique } from '../../model/lists.js';
import { type Orders, type ScheduledBlock, sizeOf } from '../../model/plan.js';
import { attemptPrefix } from '../../model/tags.js';
import { resourceValues } from '../../stack/scope.js';
import type { Operation } from './state.js';

/** Hands one block, with the values that it reads, to its resource workflow. */
export async function convergeBlock(operation: Operation, block: ScheduledBlock, orders: Orders): Promise<void> {
  const { estate, input, missing, pending, deadlineAt = Infinity } = operation;
  const { address, source, stackTags, capacity } = block;
  const { create, replaceInTurn } = orders;
  const left = (pending.get(address) ?? 0) - sizeOf(orders);
  if (left > 0) pending.set(address, left);
  else pending.delete(address);
  if (waitsForSkipped(operation, block)) {
    if (!operation.passedOver.includes(address)) operation.passedOver.push(address);
    missing.set(address, unique([...(missing.get(address) ?? []), ...create]));
    return;
  }
  const reads = Object.keys(source.reads);
  const resources = resourceValues(source, Object.fromEntries(reads.map((name) => [name, estate.ledger(name).block])));
  const gaps = [...missing].filter(([name]) => reads.includes(name));
  const { name: stack, stackId } = estate.header;
  const failure = await estate.dispatch(
    address,
    {
      to: 'converge',
      owner: { stack, stackId },
      block: { address, source, stackTags, capacity, resources, missing: Object.fromEntries(gaps) },
      orders,
      attempts: attemptPrefix(stackId, input.operationId, operation.jobs++),
      deadlineAt,
      createBy: input.resumed?.createBy[address],
      followsClearing: operation.hasDeleted || replaceInTurn.length > 0,
    },
    operation.shouldStopBlocks,
  );
  operation.fail(failure);
  const { shortfall, skipped = [] } = estate.ledger(address).log;
  const unmade = [...(shortfall?.keys ?? []), ...skipped.filter((key) => create.includes(key))];
  if (unmade.length > 0) missing.set(address, unique([...(missing.get(address) ?? []), ...unmade]));
}

/** `depends_on` names no member, so it is met by a block that has its minimum, and not by one that was skipped. */
function waitsForSkipped({ estate, passedOver }: Operation, { dependsOn, source }: ScheduledBlock): boolean {
  return dependsOn.some(
    (name) => !(name in source.reads) && (passedOver.includes(name) || estate.ledger(name).log.skipped),
  );
}
