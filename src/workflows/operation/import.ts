// Makes resources this stack's, and no other's. EC2 cannot write a tag only if it is unset, so two imports of one
// resource are kept apart in Temporal, and the tags are read back for those that run on another Temporal.
import { mayPass } from '../../model/problem.js';
import { importKey, OwnerTag } from '../../model/tags.js';
import type { Survey } from '../../model/takeover.js';
import { ask } from '../calls.js';
import { pollDelay, retryDelay } from '../waiting.js';
import type { Operation } from './state.js';
import { untagAll } from './tagging.js';

/** More than one activity gets through. */
const TAGGING_BATCH = 200;

/** Returns whether all are tagged as ours. If not, it has taken off the tags that it wrote. */
export async function acquire(operation: Operation, { target, taken }: Survey): Promise<boolean> {
  const { estate } = operation;
  const touched: Survey['taken'] = [];
  // If it is terminated from here on, the next import has to know these tags for its own.
  estate.header = { ...estate.header, target };
  operation.enter('tagging');
  await excludeRivals(operation, taken);
  await tagAll(operation, taken, touched);
  await readBack(operation, taken);
  if (!operation.shouldStop()) return true;
  operation.fail(operation.interruption);
  await undoImport(operation, touched);
  return false;
}

export async function undoImport(operation: Operation, known: Survey['taken']): Promise<void> {
  const { stackId, claim } = operation.estate.header;
  const attempt = importKey(stackId, operation.input.operationId);
  const values = [attempt];
  operation.enter('undoing');
  await untagAll(
    operation,
    { tag: OwnerTag.attempt, values, known, holder: { stackId, claim } },
    'import again, then release',
  );
  operation.importing = [];
  if (!operation.input.resumed && known.length === 0) return;
  const { header } = operation.estate;
  operation.estate.header = {
    ...header,
    undoneImports: [...(header.undoneImports ?? []), { attempt, at: Date.now() }],
  };
}

/** Each import says what it is about to take before it asks the others, so at least one of two sees the other. */
async function excludeRivals(operation: Operation, taken: Survey['taken']): Promise<void> {
  const { estate, waiter } = operation;
  const { profile, header } = estate;
  operation.importing = taken.flatMap(({ members }) => members.flatMap(({ id, parts = [] }) => [id, ...parts]));
  for (const since = Date.now(); ; ) {
    const answer = await waiter.persist(() =>
      ask(profile, 'check that no other stack takes the same', (a) =>
        a.findRivals(estate.site(''), header.name, operation.importing),
      ),
    );
    if (answer?.ok === false) operation.failOn(answer.problem);
    const [first, ...more] = answer?.ok ? answer.value : [];
    if (!first) return;
    // Where each sees the other, the later name gives way.
    const winner = [first, ...more].find(({ stack, isImporting }) => !isImporting || stack < header.name);
    if (winner) return operation.failOn(lostTo(winner));
    const message = `${first.stack} is importing ${first.id} too`;
    await waiter.pause(pollDelay(profile, since), { code: 'RivalImport', message });
  }
}

async function tagAll(operation: Operation, taken: Survey['taken'], touched: Survey['taken']): Promise<void> {
  const { estate, waiter, input } = operation;
  const { name: stack, stackId } = estate.header;
  const attempt = importKey(stackId, input.operationId);
  for (const { address, members } of taken) {
    let left = members;
    for (let tries = 0; left.length > 0 && !operation.shouldStop(); ) {
      if (touched.at(-1)?.address !== address) touched.push({ address, members });
      const batch = left.slice(0, TAGGING_BATCH);
      // Unlike a read, this is waited for: a tag that landed after the rollback would stay.
      const answer = await ask(estate.profile, `tag ${address}`, (a) =>
        a.addOwnerTags(estate.site(address), { stack, stackId }, attempt, batch),
      );
      if (answer.ok) left = left.filter(({ id }) => !answer.value.includes(id));
      else if (mayPass(answer.problem))
        await waiter.pause(retryDelay(estate.profile, tries++, answer.problem), answer.problem);
      else operation.failOn(answer.problem);
    }
  }
}

async function readBack(operation: Operation, taken: Survey['taken']): Promise<void> {
  const { estate, waiter } = operation;
  const { profile, header } = estate;
  const holder = { stackId: header.stackId, claim: header.claim };
  const wait = { code: 'tagging', message: 'waiting for the tags to show' };
  // A rival that read EC2 when this did has its tags on their way by now.
  await waiter.pause(4 * profile.firstPollMs, wait);
  for (const since = Date.now(); ; await waiter.pause(pollDelay(profile, since), wait)) {
    const answer = await waiter.persist(() =>
      ask(profile, 'read the tags back', (a) => a.readOwnership(estate.site(''), holder, taken)),
    );
    if (!answer?.ok) return answer && operation.failOn(answer.problem);
    const {
      foreign: [lost],
      unmarked: [unmarked],
    } = answer.value;
    if (lost) return operation.failOn(lostTo(lost));
    if (!unmarked) return;
    if (Date.now() >= since + profile.consistencyMs)
      return operation.failOn({ code: 'CannotImport', message: `EC2 does not show the tags of ${unmarked}` });
  }
}

function lostTo({ id, stack }: { id: string; stack: string }): { code: string; message: string } {
  return { code: 'CannotImport', message: `${id} belongs to the stack ${stack}, which has imported it meanwhile` };
}
