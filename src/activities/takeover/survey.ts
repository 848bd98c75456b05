import { answered } from '../../kinds/pending.js';
import { redact, redactIssues } from '../../kinds/redaction.js';
import type { CompiledStack } from '../../language/compile.js';
import { digestOf } from '../../language/digests.js';
import { StackError } from '../../language/issues.js';
import { canonical } from '../../model/json.js';
import type { Schedule } from '../../model/plan.js';
import { formatDuration } from '../../model/profile.js';
import { revisionOf, type StackRecord, ttlAfter } from '../../model/record.js';
import { plural } from '../../model/words.js';
import type { SurveyRequest, SurveyResult } from '../../model/work.js';
import type { PlanInput } from '../../planner/draft.js';
import { scheduleApply } from '../../planner/schedule.js';
import { keepingHosts, refuseChangeOfProvider } from '../hosting.js';
import { learn, startLearning } from '../lookups.js';
import { checkPlace, observe, refuseNamesakes } from '../plan.js';
import type { Session } from '../session.js';
import { blocksOf, noteAdopted, takenIn } from './adopted.js';
import { findNamed } from './import.js';
import { findLost } from './recover.js';
import { Findings } from './walk.js';

/** Works out the record that a recovery or an import would leave. It changes nothing. */
export async function surveyStack(
  session: Session,
  compiled: CompiledStack,
  request: SurveyRequest,
): Promise<SurveyResult> {
  const { record: before, takeover } = request;
  const { target } = session;
  const { isNewHere } = checkPlace(compiled, before, target);
  const findings = await answered(() => new Findings(session.kinds, before));
  const start = await answered(() => startLearning(keepingHosts(compiled, before)));
  const [early, observations] = await Promise.all([learn(session, start), observe(session, before)]);
  const { lives, stackId, learned } =
    takeover.operation === 'recover'
      ? await findLost(session, early, findings, takeover.stackId)
      : { lives: [], stackId: before.stackId, learned: await findNamed(session, early, findings, takeover) };
  if (takeover.operation === 'import' && isNewHere && !compiled.startNew) await refuseNamesakes(session, before);
  const { stack, lookups } = learned;
  refuseChangeOfProvider(stack, before);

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
  noteAdopted(findings, observations);
  const { schedule, refusal } =
    stackId === undefined
      ? {}
      : await answered(() => tryToPlan({ stack, record, lookups, observations, ask: session.ask }, request));
  const taken = takenIn(findings);
  const survey = {
    stack: stack.name,
    operation: takeover.operation,
    target,
    revision: revisionOf(before),
    stackId: takeover.operation === 'recover' ? stackId : undefined,
    lives,
    taken,
    left: findings.left.map((left) => ({ ...left, reason: redact(left.reason) })),
    plan: schedule?.plan,
    warnings: [
      ...findings.warnings.map(redact),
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
  input: PlanInput & { record: Required<Pick<StackRecord, 'target'>> },
  { submission }: SurveyRequest,
): { schedule?: Schedule; refusal?: string } {
  try {
    return scheduleApply({ ...input, target: input.record.target, files: submission.files ?? {} });
  } catch (error) {
    if (error instanceof StackError) return { refusal: redactIssues(error).message };
    throw error;
  }
}
