import { jsonBytes } from '../../model/json.js';
import { pack } from '../../model/pack.js';
import type { Schedule, ScheduledBlock } from '../../model/plan.js';
import { StackError } from '../issues.js';
import type { Draft } from './draft.js';

/** Temporal terminates a workflow whose history passes 50 MiB. The rest is for the plan, the deletions and an undo. */
const MOST_BYTES = 30 * 1024 * 1024;

/** A member in the record, with its lines in the log of a replacement. */
const BYTES_PER_MEMBER = { rolling: 640, following: 400, read: 60 };

/** Counting a small block as this keeps the history within Temporal's limit on events too. */
const LEAST_BYTES = 12 * 1024;

/**
 * Each time that a block has a turn, its whole record is written to the operation's history, there and back. Refuses a
 * rollout whose batches, with what follows them, take more turns than that can hold.
 *
 * @throws StackError
 */
export function checkBatches({ phases, blocks }: Schedule, draftsOf: ReadonlyMap<string, Draft[]>): void {
  const turns = new Map<string, { count: number; rolloutSize: number }>();
  for (const phase of phases) {
    for (const [address, { rolloutSize, lasting }] of Object.entries('converge' in phase ? phase.converge : {})) {
      if (!lasting) turns.set(address, { count: (turns.get(address)?.count ?? 0) + 1, rolloutSize });
    }
  }
  const costs = blocks.flatMap((block) => {
    const { count = 0, rolloutSize = 1 } = turns.get(block.address) ?? {};
    const rolls = draftsOf.get(block.address)?.[0]?.kind.rolls ?? false;
    return count > 1 ? [{ block, rolls, rolloutSize, bytes: (count - 1) * bytesOfTurn(block, rolls, draftsOf) }] : [];
  });
  const excess = costs.reduce((sum, { bytes }) => sum + bytes, 0) / MOST_BYTES;
  if (excess <= 1) return;
  throw new StackError(
    costs
      .filter(({ rolls }) => rolls)
      .map(({ block, rolloutSize }) => ({
        path: ['resources', block.address, 'rollout', 'batch_size'],
        message: `disks or addresses have to follow each batch, and one apply cannot hold that many batches; raise it to ${Math.ceil(rolloutSize * excess)}`,
      })),
  );
}

function bytesOfTurn(
  { address, source }: ScheduledBlock,
  rolls: boolean,
  draftsOf: ReadonlyMap<string, Draft[]>,
): number {
  const drafts = draftsOf.get(address) ?? [];
  const record =
    drafts.length * (rolls ? BYTES_PER_MEMBER.rolling : BYTES_PER_MEMBER.following) +
    jsonBytes(pack(drafts.map(({ member }) => member?.args ?? {})));
  const read = Object.entries(source.reads).reduce(
    (sum, [name, { attributes }]) =>
      sum + (draftsOf.get(name)?.length ?? 0) * attributes.length * BYTES_PER_MEMBER.read,
    0,
  );
  return Math.max(LEAST_BYTES, 2 * record + read + jsonBytes(source));
}
