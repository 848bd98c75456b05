import { memberAddress, typeOfAddress } from '../../model/keys.js';
import { groupBy } from '../../model/lists.js';
import type { StackState } from '../../model/protocol.js';
import { isUnresolved, membersOf } from '../../model/record.js';
import type { Audit, AuditedStack } from '../../model/takeover.js';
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
  for (const state of states.map((whole) => auditable(session, whole))) {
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

/** Leaves out the blocks of kinds whose provider has no tags. Nothing could be said of what they have left untracked. */
function auditable({ kinds }: Session, state: StackState): StackState {
  const types = new Set(kinds.kinds.flatMap(({ type, provider }) => (provider?.tagging ? [type] : [])));
  const blocks = Object.entries(state.record.blocks).filter(([address]) => types.has(typeOfAddress(address)));
  return { ...state, record: { ...state.record, blocks: Object.fromEntries(blocks) } };
}

async function compare(
  session: Session,
  { record }: StackState,
  tagged: Tagged[],
): Promise<Pick<AuditedStack, 'untracked' | 'gone'>> {
  const observations = await observe(session, record);
  const members = Object.entries(record.blocks).flatMap(([address, block]) =>
    membersOf(block).map((member) => ({ ...member, address })),
  );
  const sought = new Set(
    Object.values(record.blocks).flatMap(({ intents }) => intents.filter(isUnresolved).map(({ attempt }) => attempt)),
  );
  const isGone = (id: string): boolean => ['gone', 'deleting'].includes(observations.get(id)?.status ?? 'gone');
  return {
    untracked: outside(tagged, new Set(members.map(({ id }) => id))).map((find) =>
      sought.has(find.attempt)
        ? { ...leftover(find), reason: 'it arrived late, and the next sweep removes it' }
        : leftover(find),
    ),
    gone: members
      .filter(({ id, stray }) => !stray && isGone(id))
      .map(({ address, key, id }) => ({ address: memberAddress(address, key), id })),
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
