// Whose a resource is, where more than one record could hold it: two imports, or one stack recovered in two places.
import { getClient } from '@temporalio/activity';
import { query } from '../../client/query.js';
import { notYet, ProblemError } from '../../kinds/errors.js';
import type { Provider, Tagging, Tags } from '../../kinds/provider.js';
import { type Importing, Message, workflowIds } from '../../model/protocol.js';
import { idsIn } from '../../model/record.js';
import { holderTag, OwnerTag, stackIdIn } from '../../model/tags.js';
import type { Survey } from '../../model/takeover.js';
import type { ForeignMember, Holder, Ownership, Rival } from '../../model/work.js';
import type { Session } from '../session.js';
import { listStacks, readStacksIn } from '../stacks.js';

const KEYS = [OwnerTag.stack, OwnerTag.stackId];

/** The IDs of those that this provider's tags reach. */
export function taggedIds({ kinds }: Session, provider: Provider, blocks: Survey['taken']): string[] {
  return blocks.flatMap(({ address, members, hosted }) => {
    if (hosted) return [];
    const kind = kinds.kindOf(address, undefined);
    if (kind.provider !== provider) return [];
    return members.flatMap(({ id, parts }) => parts ?? (kind.takesTags && !kind.partTag ? id : []));
  });
}

export async function readOwnerTags(tagging: Tagging, ids: string[]): Promise<Map<string, Tags>> {
  return ids.length > 0 ? tagging.read(ids, KEYS) : new Map();
}

/** One whose tags someone has taken off is still the record's. */
export function foreignAmong(tagsById: Iterable<[string, Tags | undefined]>, holder: Holder): ForeignMember[] {
  return [...tagsById].flatMap(([id, tags = {}]) => {
    const { [OwnerTag.stackId]: tag = holder.stackId, [OwnerTag.stack]: stack = '' } = tags;
    if (tag === holder.stackId || tag === holderTag(holder)) return [];
    return [{ id, stack, isRecovered: stackIdIn(tag) === holder.stackId }];
  });
}

export async function readOwnership(session: Session, holder: Holder, blocks: Survey['taken']): Promise<Ownership> {
  const tagsById = await session.eachTagging(async (tagging, provider) => {
    const ids = taggedIds(session, provider, blocks);
    const tags = await readOwnerTags(tagging, ids);
    return ids.map((id): [string, Tags | undefined] => [id, tags.get(id)]);
  });
  const unmarked = tagsById.flatMap(([id, tags]) => (tags?.[OwnerTag.stackId] ? [] : [id]));
  return { foreign: foreignAmong(tagsById, holder), unmarked };
}

export function refuseForeign([first, ...more]: ForeignMember[]): void {
  if (!first) return;
  const subject = more.length > 0 ? `${first.id} and ${more.length} more` : first.id;
  const message = first.isRecovered
    ? `${subject}: this stack has since been recovered into another record, in another Temporal or namespace. ` +
      'To go on with that one, release it here, which leaves its resources alone. To go on with this one, recover it here'
    : `${subject}: its tags say that it belongs to another stack, named ${first.stack}. ` +
      'Release this stack, which leaves those tags alone, and import what is its own';
  throw new ProblemError('invalid', 'OwnedElsewhere', message);
}

/** The other stacks of this task queue that hold any of these resources, or are about to import one. */
export async function findRivals(session: Session, name: string, ids: string[]): Promise<Rival[]> {
  const wanted = new Set(ids);
  const names = await listStacks();
  // Whoever is listed only after this stack will see it.
  if (!names.delete(name)) throw notYet('NotListed', 'Temporal does not list this stack yet');
  const rivals = (await readStacksIn(session.target, names)).map(async ({ record, running }) => {
    const held = idsIn(record);
    const importing = running?.operation === 'import' ? await importingOf(record.name, running.operationId) : [];
    const among = (claimed: string[], isImporting: boolean): Rival[] =>
      claimed
        .filter((id) => wanted.has(id))
        .slice(0, 1)
        .map((id) => ({ id, stack: record.name, isImporting }));
    return [...among(held, false), ...among(importing, true)];
  });
  return (await Promise.all(rivals)).flat();
}

async function importingOf(name: string, operationId: string): Promise<string[]> {
  const operation = getClient().workflow.getHandle(workflowIds.operation(name));
  const answer = await query<Importing>(operation, Message.importing).catch(() => undefined);
  if (answer?.ticket === operationId) return answer.ids;
  throw notYet('RivalImport', `an import into ${name} is just beginning or ending`);
}
