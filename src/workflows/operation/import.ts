// Makes resources this stack's, and no other's. A tag cannot be written only if it is unset, so two imports of one
// resource are kept apart in Temporal, and the tags are read back for those that run on another Temporal.

import type { Obstacle } from '../../model/problem.js';
import { mayPass } from '../../model/problem.js';
import { importKey, OwnerTag } from '../../model/tags.js';
import type { Survey } from '../../model/takeover.js';
import type { Rival } from '../../model/work.js';
import type { Call } from '../calls.js';
import { ask } from '../calls.js';
import { pollDelay, retryDelay } from '../waiting.js';
import type { Operation } from './state.js';
import { untagAll } from './tagging.js';

/** More than one activity gets through. */
const TAGGING_BATCH = 200;

/** Returns whether all are tagged as ours. If not, it has taken off the tags that it wrote. */
export async function acquire(
  operation: Operation,
  { target, taken }: Pick<Survey, 'target' | 'taken'>,
): Promise<boolean> {
  // If it is terminated from here on, the next import has to know these tags for its own.
  operation.record.amend({ target });
  operation.enter('tagging');
  await excludeRivals(operation, taken);
  const touched = await tagAll(operation, taken);
  await readBack(operation, taken);
  if (!operation.shouldStop()) return true;
  operation.fail(operation.interruption);
  await undoImport(operation, touched);
  return false;
}

export async function undoImport(operation: Operation, known: Survey['taken']): Promise<void> {
  const { record, input } = operation;
  const { holder, header } = record;
  const attempt = importKey(holder.stackId, input.operationId);
  operation.enter('undoing');
  await untagAll(operation, { tag: OwnerTag.attempt, values: [attempt], known, holder }, 'import again, then release');
  operation.importing = [];
  if (input.resumed || known.length > 0)
    record.amend({ undoneImports: [...(header.undoneImports ?? []), { attempt, at: Date.now() }] });
}

/** Each import says what it is about to take before it asks the others, so at least one of two sees the other. */
async function excludeRivals(operation: Operation, taken: Survey['taken']): Promise<void> {
  const { executor, record, profile, waiter } = operation;
  const { name } = record.header;
  operation.importing = taken.flatMap(({ members }) => members.flatMap(({ id, parts = [] }) => [id, ...parts]));
  const find: Call<Rival[]> = (a) => a.findRivals(executor.site(), name, operation.importing);
  for (const since = Date.now(); ; ) {
    const rivals = operation.require(await waiter.persist('check that no other stack takes the same', find)) ?? [];
    // Where each sees the other, the later name gives way.
    const [winner, [first]] = [rivals.find(({ stack, isImporting }) => !isImporting || stack < name), rivals];
    if (winner) return operation.failOn(lostTo(winner));
    if (!first) return;
    await waiter.pause(pollDelay(profile, since), {
      code: 'RivalImport',
      message: `${first.stack} is importing ${first.id} too`,
    });
  }
}

/** Returns the blocks that it may have tagged. */
async function tagAll(operation: Operation, taken: Survey['taken']): Promise<Survey['taken']> {
  const { executor, record, profile, waiter, input } = operation;
  const { name: stack, stackId } = record.header;
  const attempt = importKey(stackId, input.operationId);
  for (const [at, { address, members, hosted }] of taken.entries()) {
    if (operation.shouldStop()) return taken.slice(0, at);
    // Only an update could tag it, and an import changes nothing.
    if (hosted) continue;
    for (let [left, tries] = [members, 0]; left.length > 0 && !operation.shouldStop(); ) {
      const batch = left.slice(0, TAGGING_BATCH);
      // Unlike a read, this is waited for: a tag that landed after the rollback would stay.
      const answer = await ask(profile, `tag ${address}`, (a) =>
        a.addOwnerTags(executor.site(address), { stack, stackId }, attempt, batch),
      );
      if (answer.ok) left = left.filter(({ id }) => !answer.value.includes(id));
      else if (mayPass(answer.problem))
        await waiter.pause(retryDelay(profile, tries++, answer.problem), answer.problem);
      else operation.failOn(answer.problem);
    }
  }
  return taken;
}

async function readBack(operation: Operation, taken: Survey['taken']): Promise<void> {
  const { executor, record, profile, waiter } = operation;
  const wait = { code: 'tagging', message: 'waiting for the tags to show' };
  // A rival that did its survey when this did has its tags on their way by now.
  await waiter.pause(4 * profile.firstPollMs, wait);
  for (const since = Date.now(); ; await waiter.pause(pollDelay(profile, since), wait)) {
    const answer = await waiter.persist('read the tags back', (a) =>
      a.readOwnership(executor.site(), record.holder, taken),
    );
    const { foreign = [], unmarked = [] } = operation.require(answer) ?? {};
    if (foreign[0]) return operation.failOn(lostTo(foreign[0]));
    if (unmarked.length === 0) return;
    if (Date.now() >= since + profile.consistencyMs)
      return operation.failOn({ code: 'CannotImport', message: `the tags of ${unmarked[0]} do not show` });
  }
}

function lostTo({ id, stack }: { id: string; stack: string }): Obstacle {
  return { code: 'CannotImport', message: `${id} belongs to the stack ${stack}, which has imported it meanwhile` };
}
