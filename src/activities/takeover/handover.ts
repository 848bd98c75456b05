import { answered } from '../../kinds/pending.js';
import { withhold } from '../../kinds/redaction.js';
import type { Handover, HandoverRequest } from '../../model/handover.js';
import { MOST_PAYLOAD_BYTES } from '../../model/payload.js';
import { currentMembers, membersOf } from '../../model/record.js';
import { storedBytes } from '../../payloads/compression.js';
import type { Session } from '../session.js';

/** Reads what an export needs to know of one block. It changes nothing. */
export async function readHandover(
  session: Session,
  { address, block, withState }: HandoverRequest,
): Promise<Handover> {
  const { hosted, sensitive = [] } = block;
  const kind = await answered(() => session.kinds.kindOf(address, hosted));
  const members = currentMembers(membersOf(block));
  withhold(
    members.flatMap(({ args, attributes }) => [args, attributes]),
    sensitive,
  );
  if (!hosted && kind.secret?.some((name) => sensitive.includes(name))) return {};
  const handover = (await kind.handOver?.(await session.calls.clientOf(kind), members, withState)) ?? {};
  // Unlike the rest, texts can be far larger than the record.
  return storedBytes(handover.texts ?? {}) > MOST_PAYLOAD_BYTES / 2 ? {} : handover;
}
