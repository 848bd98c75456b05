// Recovery, import and release. They change the record and Holdfast's own tags, and never a resource.
import { unpack } from '../../model/pack.js';
import { type Answer, describeProblem, mayPass } from '../../model/problem.js';
import { Refusal } from '../../model/protocol.js';
import { isUnresolved, membersOf, type Target } from '../../model/record.js';
import { importKey, OwnerTag } from '../../model/tags.js';
import type { Survey } from '../../model/takeover.js';
import { plural } from '../../model/words.js';
import type { Untagging } from '../../model/work.js';
import { ask } from '../calls.js';
import { mayPassAtOutset, mayTryAgain } from '../planning.js';
import { sweep } from '../teardown.js';
import { pollDelay, retryDelay, Waiter, wakeAt } from '../waiting.js';
import type { Operation, TakeoverOrder } from './state.js';

/** More than one activity gets through. */
const TAGGING_BATCH = 200;

export async function takeOver(operation: Operation, order: TakeoverOrder): Promise<void> {
  const { estate, waiter } = operation;
  const { profile } = estate;
  const { submission, approval, deadlineMs } = order;
  const takeover =
    order.operation === 'import'
      ? { operation: order.operation, ids: order.ids }
      : { operation: order.operation, stackId: order.stackId };
  const request = { submission, record: estate.record, profile, deadlineMs, takeover };
  const answer = await waiter.persist(
    () => ask(profile, 'read what EC2 holds', (a) => a.surveyStack(request)),
    mayTryAgain,
  );
  if (!answer) return operation.fail(operation.interruption);
  if (!answer.ok) return operation.failOn(answer.problem);
  const { survey, record } = answer.value;
  if (order.operation === 'recover' && survey.stackId === undefined) {
    const lives = survey.lives.map(({ stackId, resources }) => `${stackId} (${plural(resources, 'resource')})`);
    return operation.failOn({ code: 'SeveralLives', message: `pick one by its stack ID: ${lives.join(', ')}` });
  }
  if (approval && approval.digest !== survey.digest) {
    return operation.failOn({ code: Refusal.stale, message: 'EC2 has changed since this was approved; look again' });
  }
  if (order.operation === 'import' && !(await tagAll(operation, survey))) return;

  const { blocks, ...header } = record;
  estate.header = header;
  for (const [address, { members, intents: _intents, ...settings }] of Object.entries(blocks)) {
    estate.configure(address, settings);
    estate.write(address, (book) => {
      for (const member of unpack(members)) book.members.set(member.id, member);
    });
  }
  operation.warnings.push(
    ...survey.warnings,
    ...survey.left.map(({ address, id, reason }) => `${address} (${id}) was left alone: ${reason}`),
  );
  noteTransfers(operation, survey.taken, order.operation === 'import' ? 'imported' : 'recovered');
}

/** Returns whether all are tagged. If not, it has taken off the tags that it wrote, and nothing is recorded. */
async function tagAll(operation: Operation, { target, taken }: Survey): Promise<boolean> {
  const { estate, waiter, input } = operation;
  const { name: stack, stackId } = estate.header;
  const attempt = importKey(stackId, input.operationId);
  const touched: Survey['taken'] = [];
  // If it is terminated from here on, the next import has to know these tags for its own.
  estate.header = { ...estate.header, target };
  operation.enter('tagging');
  for (const { address, members } of taken) {
    let left = members;
    for (let tries = 0; left.length > 0 && !operation.shouldStop(); ) {
      if (touched.at(-1)?.address !== address) touched.push({ address, members });
      const batch = left.slice(0, TAGGING_BATCH);
      // Unlike a read, this is waited for: a tag that landed after the rollback would stay.
      const answer = await ask(estate.profile, `tag ${address}`, (a) =>
        a.tagMembers(estate.site(address), { stack, stackId }, attempt, batch),
      );
      if (answer.ok) left = left.filter(({ id }) => !answer.value.includes(id));
      else if (mayPass(answer.problem))
        await waiter.pause(retryDelay(estate.profile, tries++, answer.problem), answer.problem);
      else operation.failOn(answer.problem);
    }
  }
  if (!operation.shouldStop()) return true;
  operation.fail(operation.interruption);
  operation.enter('undoing');
  await untagAll(
    operation,
    target,
    { tag: OwnerTag.attempt, value: attempt, known: touched },
    'import again, then release',
  );
  return false;
}

export async function release(operation: Operation): Promise<void> {
  const { estate, waiter } = operation;
  const { profile, header } = estate;
  const { target } = header;
  if (target) {
    const answer = await waiter.persist(
      () => ask(profile, 'check the account', (a) => a.checkAccount({ target, profile })),
      mayPassAtOutset,
    );
    if (answer?.ok === false) return operation.failOn(answer.problem);
    operation.fail(await sweep(estate, operation.shouldStop));
  }
  if (operation.shouldStop()) return operation.fail(operation.interruption);
  const blocks = Object.entries(estate.record.blocks);
  const [unsettled] =
    blocks.find(([, block]) => block.intents.some(isUnresolved) || membersOf(block).some(({ stray }) => stray)) ?? [];
  if (unsettled) {
    return operation.failOn({
      code: 'Unresolved',
      message: `${unsettled} has something that is still being looked for or deleted, which a release would lose track of`,
    });
  }
  const known = blocks.map(([address, block]) => ({
    address,
    members: membersOf(block).map(({ key, id }) => ({ key, id })),
  }));
  // A record whose tags are half gone serves nobody, so from here on a cancel does not stop it.
  operation.enter('untagging');
  const untagging = { tag: OwnerTag.stackId, value: header.stackId, known };
  if (target && !(await untagAll(operation, target, untagging, 'release again'))) {
    return operation.failOn({ code: 'CannotUntag', message: 'the record was kept' });
  }
  for (const [address] of blocks) {
    estate.write(address, (book) => {
      book.members.clear();
      book.intents.length = 0;
    });
  }
  estate.header = { ...header, ttl: undefined, outputs: undefined, destroyed: true, released: true };
  noteTransfers(operation, known, 'released');
}

/** Only time bounds this. Returns whether a read has shown that no such tag is left. */
async function untagAll(operation: Operation, target: Target, first: Untagging, remedy: string): Promise<boolean> {
  const { profile } = operation.estate;
  const since = Date.now();
  wakeAt(since + profile.removalMs, 'time limit for taking tags off');
  const waiter = new Waiter(profile, () => Date.now() >= since + profile.removalMs);
  let answer: Answer<number> | undefined;
  for (let untagging = first; ; untagging = { ...first, known: [] }) {
    answer = await waiter.persist(() =>
      ask(profile, "take Holdfast's tags off", (a) => a.untag({ target, profile }, untagging)),
    );
    if (!answer?.ok) break;
    if (answer.value === 0) return true;
    await waiter.pause(pollDelay(profile, since), { code: 'untagging', message: '' });
  }
  const why = answer ? describeProblem(answer.problem) : 'the time ran out';
  operation.attention.push(`Some resources still carry Holdfast's tags (${why}). To take them off, ${remedy}`);
  return false;
}

function noteTransfers(operation: Operation, blocks: Survey['taken'], reason: string): void {
  for (const { address, members } of blocks.filter((block) => block.members.length > 0)) {
    operation.transfers.push({ address, fate: 'kept', reason, members: members.map(({ key, id }) => ({ key, id })) });
  }
}
