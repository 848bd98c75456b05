// No scan covers hosted types, so only the stack's files say what to look for.
import { forEachAsync, omit } from 'es-toolkit';
import type { Kind, Located } from '../../kinds/kind.js';
import type { Desired } from '../../language/passes/arguments.js';
import { type Key, memberAddress, membersAddress } from '../../model/keys.js';
import { identifiersOf, type StackRecord } from '../../model/record.js';
import { OwnerTag, ownerTags } from '../../model/tags.js';
import type { Learned } from '../lookups.js';
import type { Session } from '../session.js';
import { type Adopted, type Candidate, examine, Findings, walk } from './walk.js';

const LANES = 8;

type Sought = { address: string; kind: Kind; wanted: Map<Key, Desired>; dependsOn: string[] };
type Find = Located & { key: Key; stackId?: string };

/** The lives that the tags on hosted members name, for a stack of which a scan has shown nothing. */
export async function hostedLives(
  session: Session,
  start: Learned,
  record: StackRecord,
  picked: string | undefined,
): Promise<{ stackId: string; id: string }[]> {
  const signs: { stackId: string; id: string }[] = [];
  if (!start.stack.blocks.some(({ kind }) => kind.hosted)) return signs;
  await walk(session, start, new Findings(session.kinds, record), async (address, kind, wanted) => {
    for (const { stackId, seen } of await seek(session, { address, kind, wanted }, record.name, picked))
      if (stackId) signs.push({ stackId, id: seen.id });
    return [];
  });
  return signs;
}

export async function takeHosted(
  session: Session,
  sought: Sought,
  findings: Findings,
  stackId: string,
): Promise<Adopted[]> {
  const { address, kind } = sought;
  const recorded = new Set(findings.members(address).map(({ key }) => key));
  const wanted = new Map([...sought.wanted].filter(([key]) => !recorded.has(key)));
  const finds = await seek(session, { address, kind, wanted }, findings.record.name, stackId);
  const candidates: Candidate[] = [];
  for (const { key, seen, stackId: tagged } of finds) {
    if (tagged || isBuiltOnOurs(sought, key, findings)) candidates.push({ key, id: seen.id, glimpse: seen });
    else {
      const reason = "it has none of Holdfast's tags, and is built on nothing of the stack's; import it if it is yours";
      findings.left.push({ address: memberAddress(address, key), id: seen.id, reason });
    }
  }
  const found = new Set(finds.map(({ key }) => key));
  const lost = [...wanted.keys()].filter((key) => !found.has(key));
  const why =
    kind.hosted?.foundBy === 'nothing'
      ? 'was known only to the record, and is lost. Import it, or an apply makes it anew, which can change what reads it'
      : 'could not be found by its tags or its identity. Import it, or an apply makes it again';
  if (lost.length > 0) findings.warnings.push(`${membersAddress(address, lost)} ${why}`);
  return examine(session, kind, candidates, wanted);
}

async function seek(
  { calls }: Session,
  { address, kind, wanted }: Omit<Sought, 'dependsOn'>,
  stack: string,
  stackId: string | undefined,
): Promise<Find[]> {
  const finds: Find[] = [];
  const unknown = [OwnerTag.attempt, ...(stackId === undefined ? [OwnerTag.stackId] : [])];
  await forEachAsync(
    kind.recover && kind.hosted?.foundBy !== 'nothing' ? [...wanted] : [],
    async ([key, { args }]) => {
      const tags = omit(ownerTags({ stack, stackId: stackId ?? '' }, address, '', [key]), unknown);
      const found = await kind.recover?.(await calls.clientOf(kind), tags, args);
      if (found) finds.push({ ...found, key, stackId: found.owner?.[OwnerTag.stackId] });
    },
    { concurrency: LANES },
  );
  return finds;
}

/** As a policy is on its role. On someone else's resource, one of that identity may always have been theirs. */
function isBuiltOnOurs({ wanted, dependsOn }: Sought, key: Key, findings: Findings): boolean {
  const { args = {}, unknown = [] } = wanted.get(key) ?? {};
  const ours = dependsOn.flatMap((other) =>
    findings.members(other).flatMap((member) => identifiersOf(member, ['id', 'arn', 'name'])),
  );
  return unknown.length === 0 && Object.values(args).some((value) => typeof value === 'string' && ours.includes(value));
}
