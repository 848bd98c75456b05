import { ProblemError } from '../../kinds/errors.js';
import { answered } from '../../kinds/pending.js';
import { redact } from '../../kinds/redaction.js';
import type { Observation } from '../../kinds/schema.js';
import { memberAddress, typeOfAddress } from '../../model/keys.js';
import { groupBy } from '../../model/lists.js';
import type { StackState } from '../../model/protocol.js';
import { isProvisioners } from '../../model/provisioning.js';
import { type BlockRecord, isUnresolved, membersOf, type StackRecord } from '../../model/record.js';
import { addressTag } from '../../model/tags.js';
import type { Audit, AuditedStack, Unchecked } from '../../model/takeover.js';
import { observe } from '../plan.js';
import type { Session } from '../session.js';
import { listStacks, readStacksIn } from '../stacks.js';
import { outside, scan, type Tagged, whyOutside } from './scan.js';

/** Compares a region's tags with the records. It only reads. */
export async function audit(session: Session): Promise<Audit> {
  const startedAt = Date.now();
  const finds = await scan(session);
  // Temporal's listing lags, so the stacks that the tags name are asked for too.
  const states = await readStacksIn(session.target, [...finds.map(({ stack }) => stack), ...(await listStacks())]);
  const lives = new Map(
    groupBy(finds, ({ stack, stackId }) => `${stack} ${stackId}`).map((life) => [
      `${life[0].stack} ${life[0].stackId}`,
      life,
    ]),
  );
  const stacks: AuditedStack[] = [];
  for (const state of states) {
    const { name: stack, stackId, blocks } = state.record;
    const tagged = lives.get(`${stack} ${stackId}`) ?? [];
    lives.delete(`${stack} ${stackId}`);
    if (tagged.length + Object.keys(blocks).length === 0) continue;
    const heading = { stack, stackId, resources: resourcesOf(tagged) };
    const isBusy = state.running !== undefined || (state.accounts[0]?.endedAt ?? 0) > startedAt;
    stacks.push(
      isBusy
        ? { ...heading, record: 'busy', untracked: [], gone: [] }
        : { ...heading, record: 'held', ...(await compare(session, state, tagged)) },
    );
  }
  for (const life of lives.values()) {
    const members = new Set(life.filter(({ isMember }) => isMember).map(({ seen }) => seen.id));
    const loose = [...life.filter(({ isMember }) => isMember), ...outside(life, members)];
    const { stack, stackId } = life[0];
    stacks.push({
      stack,
      stackId,
      record: 'none',
      resources: resourcesOf(life),
      untracked: loose.map(leftover),
      gone: [],
    });
  }
  return { target: session.target, stacks: stacks.sort((a, b) => a.stack.localeCompare(b.stack)) };
}

/** Undefined where its members can be read, and the tags show whatever it has left untracked too. */
function whyUnchecked({ kinds }: Session, address: string, { hosted }: BlockRecord): string | undefined {
  if (hosted) return hosted.foundBy === 'nothing' ? 'it makes nothing that could be left behind' : undefined;
  const { provider } = kinds.kinds.find(({ type }) => type === typeOfAddress(address)) ?? {};
  return provider?.tagging ? undefined : 'its kind has no tags to go by';
}

/** One provider that this worker cannot run must not keep it from auditing the rest. */
async function readBlocks(
  session: Session,
  record: StackRecord,
): Promise<{ read: StackRecord['blocks']; observations: Map<string, Observation>; unchecked: Unchecked[] }> {
  const [read, unchecked]: [StackRecord['blocks'], Unchecked[]] = [{}, []];
  const observations = new Map<string, Observation>();
  const readAll = async (blocks: StackRecord['blocks']): Promise<void> => {
    for (const [id, seen] of await answered(() => observe(session, { ...record, blocks }))) observations.set(id, seen);
    Object.assign(read, blocks);
  };
  const readable = Object.entries(record.blocks).filter(([address, block]) => {
    const reason = whyUnchecked(session, address, block);
    if (reason && !isProvisioners(address)) unchecked.push({ address, reason });
    return !reason;
  });
  for (const blocks of groupBy(readable, ([, { hosted }]) => hosted?.source ?? '')) {
    try {
      await readAll(Object.fromEntries(blocks));
    } catch (error) {
      if (!blocks[0][1].hosted || !(error instanceof ProblemError) || error.problem.kind === 'passing') throw error;
      unchecked.push(...blocks.map(([address]) => ({ address, reason: redact(error.problem.message) })));
    }
  }
  return { read, observations, unchecked };
}

async function compare(
  session: Session,
  { record }: StackState,
  tagged: Tagged[],
): Promise<Pick<AuditedStack, 'untracked' | 'gone' | 'hosted' | 'unchecked'>> {
  const { read, observations, unchecked } = await readBlocks(session, record);
  const members = Object.entries(record.blocks).flatMap(([address, block]) =>
    membersOf(block).map((member) => ({ ...member, address })),
  );
  // A provider can know a resource by its name, where the tags go by an ID that is only one of its attributes.
  const held = members.flatMap(({ id, address, attributes }) => {
    const others = record.blocks[address]?.hosted ? tagged.filter((find) => find.address === addressTag(address)) : [];
    return [id, ...others.map(({ seen }) => seen.id).filter((other) => Object.values(attributes).includes(other))];
  });
  const hosted = Object.keys(read).filter((address) => read[address]?.hosted);
  const sought = new Set(
    Object.values(record.blocks).flatMap(({ intents }) => intents.filter(isUnresolved).map(({ attempt }) => attempt)),
  );
  const isGone = (id: string): boolean => ['gone', 'deleting'].includes(observations.get(id)?.status ?? 'gone');
  return {
    untracked: outside(tagged, new Set(held)).map((find) =>
      sought.has(find.attempt)
        ? { ...leftover(find), reason: 'it arrived late, and the next sweep removes it' }
        : leftover(find),
    ),
    gone: members
      .filter(({ id, stray, address }) => !stray && address in read && isGone(id))
      .map(({ address, key, id }) => ({ address: memberAddress(address, key), id })),
    ...(hosted.length > 0 && { hosted }),
    ...(unchecked.length > 0 && { unchecked }),
  };
}

function resourcesOf(tagged: Tagged[]): AuditedStack['resources'] {
  return groupBy(
    tagged.filter(({ isMember }) => isMember),
    ({ address }) => address,
  ).map((block) => ({
    address: block[0].address,
    ids: block.map(({ seen }) => seen.id).sort(),
  }));
}

function leftover(find: Tagged): AuditedStack['untracked'][number] {
  return {
    address: find.isMember ? memberAddress(find.address, find.key) : find.address,
    id: find.seen.id,
    reason: whyOutside(find),
  };
}
