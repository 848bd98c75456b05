import { uniq } from 'es-toolkit';
import type { Observation } from '../../kinds/schema.js';
import { digestOf } from '../../language/arguments.js';
import type { CompiledStack } from '../../language/compile.js';
import { StackError } from '../../language/issues.js';
import { canonical, type JsonObject } from '../../model/json.js';
import { pack } from '../../model/pack.js';
import type { Schedule } from '../../model/plan.js';
import { formatDuration } from '../../model/profile.js';
import {
  type BlockRecord,
  emptyBlock,
  identifiersOf,
  revisionOf,
  type StackRecord,
  textHeldBy,
  ttlAfter,
} from '../../model/record.js';
import { plural } from '../../model/words.js';
import type { SurveyRequest, SurveyResult } from '../../model/work.js';
import { scheduleApply } from '../../planner/schedule.js';
import { resolveLookups } from '../lookups.js';
import { checkPlace, observe, refuseNamesakes } from '../plan.js';
import type { Session } from '../session.js';
import { findNamed } from './import.js';
import { findLost } from './recover.js';
import { Findings } from './walk.js';

/** Works out the record that a recovery or an import would leave. It changes nothing. */
export async function surveyStack(
  session: Session,
  stack: CompiledStack,
  request: SurveyRequest,
): Promise<SurveyResult> {
  const { record: before, takeover } = request;
  const { target } = session;
  const { isNewHere } = checkPlace(before, target);
  const findings = new Findings(session.kinds, before);
  const [lookups, observations] = await Promise.all([resolveLookups(session, stack), observe(session, before)]);
  if (takeover.operation === 'import') {
    await findNamed(session, stack, lookups, findings, takeover.ids);
    if (isNewHere && !stack.startNew) await refuseNamesakes(session, before);
  }
  const { lives, stackId } =
    takeover.operation === 'recover'
      ? await findLost(session, stack, lookups, findings, takeover.stackId)
      : { lives: [], stackId: before.stackId };

  const ttl = ttlAfter(before, stack.ttlMs);
  const record = {
    ...before,
    stackId: stackId ?? before.stackId,
    target,
    ttl,
    blocks: blocksOf(stack, findings),
    // Nothing says which results the new members were made with.
    lookups: findings.adopted.size > 0 ? undefined : before.lookups,
    destroyed: false,
    released: undefined,
  };
  // The new members hold their arguments as they are, in more detail than a plan reads.
  for (const { seen } of [...findings.adopted.values()].flat()) observations.set(seen.id, { ...seen, args: {} });
  const { schedule, refusal } = stackId === undefined ? {} : tryToPlan(stack, record, lookups, observations, request);
  const taken = [...findings.adopted].map(([address, adopted]) => ({
    address,
    members: adopted.map(({ key, id, parts }) => ({ key, id, parts })),
  }));
  const survey = {
    stack: stack.name,
    operation: takeover.operation,
    target,
    revision: revisionOf(before),
    stackId: takeover.operation === 'recover' ? stackId : undefined,
    lives,
    taken,
    left: findings.left,
    plan: schedule?.plan,
    warnings: [
      ...findings.warnings,
      ...lives
        .filter((life) => stackId !== undefined && life.stackId !== stackId)
        .map(
          (life) =>
            `The life ${life.stackId} of ${stack.name} has ${plural(life.resources, 'resource')} too, which are left alone. To record that life instead, release this one and recover with --stack-id ${life.stackId}`,
        ),
      ...(refusal ? [`An apply of this file would be refused: ${refusal}`] : []),
      ...(ttl && ttl !== before.ttl
        ? [`The stack has a ttl, and will destroy itself ${formatDuration(ttl.ms)} from now`]
        : []),
    ],
    digest: digestOf(
      canonical([
        target,
        taken.flatMap(({ address, members }) => members.map((member) => canonical([address, member]))).sort(),
      ]),
    ),
  };
  return { survey, record: { ...record, outputs: schedule?.outputs ?? before.outputs } };
}

function tryToPlan(
  stack: CompiledStack,
  record: StackRecord & Required<Pick<StackRecord, 'target'>>,
  lookups: Record<string, JsonObject>,
  observations: Map<string, Observation>,
  { submission }: SurveyRequest,
): { schedule?: Schedule; refusal?: string } {
  try {
    return scheduleApply({
      stack,
      record,
      lookups,
      observations,
      target: record.target,
      files: submission.files ?? {},
    });
  } catch (error) {
    if (error instanceof StackError) return { refusal: error.message };
    throw error;
  }
}

/** A block depends on what the file says, and on whatever its members name: the file may have moved on since. */
function blocksOf(stack: CompiledStack, findings: Findings): Record<string, BlockRecord> {
  const stated = new Map(stack.blocks.map((block) => [block.address, block]));
  const addresses = uniq([...Object.keys(findings.record.blocks), ...findings.adopted.keys()]);
  const holders = new Map(
    addresses.flatMap((address) =>
      findings.members(address).flatMap((member) => identifiersOf(member, []).map((id) => [id, address])),
    ),
  );
  const blocks = addresses.map((address): [string, BlockRecord] => {
    const was = findings.record.blocks[address] ?? emptyBlock();
    if (!findings.adopted.has(address)) return [address, was];
    const members = findings.members(address);
    const { dependsOn = [], timeouts = was.timeouts, preventDestroy = was.preventDestroy } = stated.get(address) ?? {};
    const { looseReferences } = stack.catalog.kindOf(address);
    const named = members
      .flatMap((member) => textHeldBy(member, looseReferences))
      .flatMap((text) => holders.get(text) ?? []);
    const uses = uniq([...was.dependsOn, ...dependsOn, ...named]).filter((other) => other !== address);
    return [address, { ...was, members: pack(members), dependsOn: uses, timeouts, preventDestroy }];
  });
  return Object.fromEntries(blocks);
}
