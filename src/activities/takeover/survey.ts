import { canonical, type JsonObject } from '../../model/json.js';
import { unique } from '../../model/lists.js';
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
import type { Observation } from '../../resources/kind.js';
import { digestOf } from '../../stack/arguments.js';
import type { CompiledStack } from '../../stack/compile.js';
import { StackError } from '../../stack/issues.js';
import { scheduleApply } from '../../stack/plan/schedule.js';
import type { Ec2 } from '../aws/ec2.js';
import { driverOf } from '../drivers/index.js';
import { resolveLookups } from '../lookups.js';
import { checkPlace, observe, refuseNamesakes } from '../planning.js';
import { findNamed } from './import.js';
import { findLost } from './recover.js';
import { Haul } from './walk.js';

/** Works out the record that a recovery or an import would leave. It changes nothing. */
export async function surveyStack(ec2: Ec2, stack: CompiledStack, request: SurveyRequest): Promise<SurveyResult> {
  const { record: before, takeover } = request;
  const { target } = ec2;
  const { isNewHere } = checkPlace(before, target);
  const haul = new Haul(before);
  const [lookups, observations] = await Promise.all([resolveLookups(ec2, stack), observe(ec2, before)]);
  if (takeover.operation === 'import') {
    await findNamed(ec2, stack, lookups, haul, takeover.ids);
    if (isNewHere && !stack.startNew) await refuseNamesakes(ec2, stack.name);
  }
  const { lives, stackId } =
    takeover.operation === 'recover'
      ? await findLost(ec2, stack, lookups, haul, takeover.stackId)
      : { lives: [], stackId: before.stackId };

  const ttl = ttlAfter(before, stack.ttlMs);
  const record = {
    ...before,
    stackId: stackId ?? before.stackId,
    target,
    ttl,
    blocks: blocksOf(stack, haul),
    // Nothing says which results the new members were made with.
    lookups: haul.adopted.size > 0 ? undefined : before.lookups,
    destroyed: false,
    released: undefined,
  };
  // The new members hold their arguments as EC2 has them, in more detail than a plan reads.
  for (const { seen } of [...haul.adopted.values()].flat()) observations.set(seen.id, { ...seen, args: {} });
  const { schedule, refusal } = stackId === undefined ? {} : tryToPlan(stack, record, lookups, observations, request);
  const taken = [...haul.adopted].map(([address, adopted]) => ({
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
    left: haul.left,
    plan: schedule?.plan,
    warnings: [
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
  { submission, deadlineMs }: SurveyRequest,
): { schedule?: Schedule; refusal?: string } {
  try {
    return scheduleApply({
      stack,
      record,
      lookups,
      observations,
      target: record.target,
      deadlineMs,
      files: submission.files ?? {},
    });
  } catch (error) {
    if (error instanceof StackError) return { refusal: error.message };
    throw error;
  }
}

/** A block depends on what the file says, and on whatever its members name: the file may have moved on since. */
function blocksOf(stack: CompiledStack, haul: Haul): Record<string, BlockRecord> {
  const stated = new Map(stack.blocks.map((block) => [block.address, block]));
  const addresses = unique([...Object.keys(haul.record.blocks), ...haul.adopted.keys()]);
  const holders = new Map(
    addresses.flatMap((address) =>
      haul.members(address).flatMap((member) => identifiersOf(member, []).map((id) => [id, address])),
    ),
  );
  const blocks = addresses.map((address): [string, BlockRecord] => {
    const was = haul.record.blocks[address] ?? emptyBlock();
    if (!haul.adopted.has(address)) return [address, was];
    const members = haul.members(address);
    const { dependsOn = [], timeouts = was.timeouts, preventDestroy = was.preventDestroy } = stated.get(address) ?? {};
    const { looseReferences } = driverOf(address).kind;
    const named = members
      .flatMap((member) => textHeldBy(member, looseReferences))
      .flatMap((text) => holders.get(text) ?? []);
    const uses = unique([...was.dependsOn, ...dependsOn, ...named]).filter((other) => other !== address);
    return [address, { ...was, members: pack(members), dependsOn: uses, timeouts, preventDestroy }];
  });
  return Object.fromEntries(blocks);
}
