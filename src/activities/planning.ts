import { memberAddress, typeOfAddress } from '../model/keys.js';
import { groupBy, indexById } from '../model/lists.js';
import type { Target } from '../model/record.js';
import { membersOf, type StackRecord } from '../model/record.js';
import type { DestroyPlanRequest, PlanRequest, PlanResult } from '../model/work.js';
import { storedBytes } from '../payloads/compression.js';
import type { Observation } from '../resources/kind.js';
import type { CompiledStack } from '../stack/compile.js';
import { resolveCollisions } from '../stack/plan/collisions.js';
import type { Draft } from '../stack/plan/draft.js';
import { type Scheduled, type ScheduleInput, scheduleApply } from '../stack/plan/schedule.js';
import { sparedMembers } from '../stack/plan/spared.js';
import { naming } from './answering.js';
import type { Ec2 } from './aws/ec2.js';
import { ProblemError } from './aws/errors.js';
import { driverOf } from './drivers/index.js';
import { resolveLookups } from './lookups.js';
import { foreignAmong, readOwnership, refuseForeign } from './takeover/ownership.js';
import { scan } from './takeover/scan.js';
import { vetBeforeCommit } from './vetting/index.js';
import { readZones } from './zones.js';

/** Reads all that a plan depends on, and works it out. It changes nothing. */
export async function plan(ec2: Ec2, stack: CompiledStack, request: PlanRequest): Promise<PlanResult> {
  const { record, submission, deadlineMs, provenGone } = request;
  const { target } = ec2;
  const { isNewHere } = checkPlace(record, target);
  const [lookups, observations] = await Promise.all([
    resolveLookups(ec2, stack, request.lookups),
    observe(ec2, record),
    isNewHere && !stack.startNew ? refuseNamesakes(ec2, stack.name) : undefined,
  ]);

  refuseForeign(
    foreignAmong(
      [...observations].map(([id, { tags }]) => [id, tags]),
      record,
    ),
  );

  for (const id of provenGone) {
    if (!observations.has(id)) observations.set(id, { id, status: 'gone', args: {}, attributes: {} });
  }
  const members = Object.values(record.blocks).flatMap(membersOf);
  const absent = members.filter(({ id, stray }) => !stray && !observations.has(id)).map(({ id }) => id);
  if (absent.length > 0) return { absent, target, lookups };

  const files = submission.files ?? {};
  const input = {
    stack,
    record,
    lookups,
    observations,
    target,
    deadlineMs,
    files,
    submissionBytes: storedBytes(submission),
  };
  const scheduled = await scheduleWithZones(ec2, input);
  await vet(ec2, scheduled.drafts);
  await vetBeforeCommit(ec2, record, scheduled);
  return { schedule: scheduled.schedule };
}

/** Only the planner can tell whose zones matter, as the IDs come out of expressions. Most plans need none. */
async function scheduleWithZones(ec2: Ec2, input: ScheduleInput): Promise<Scheduled> {
  const zones = new Map<string, string>();
  const asked = new Set<string>();
  for (;;) {
    const resolved = resolveCollisions({ ...input, zones });
    const unread = [...resolved.unread].filter((id) => !asked.has(id));
    if (unread.length === 0) return scheduleApply({ ...input, zones }, resolved);
    for (const id of unread) asked.add(id);
    for (const [id, zone] of await readZones(ec2, unread)) zones.set(id, zone);
  }
}

/** Refuses to delete what another record holds. Gives the members that are to stay, each with the reason. */
export async function planDestroy(
  ec2: Ec2,
  { record, keepProtected }: DestroyPlanRequest,
): Promise<Record<string, string>> {
  const blocks = Object.entries(record.blocks).map(([address, block]) => ({
    address,
    members: membersOf(block).filter(({ stray }) => !stray),
  }));
  refuseForeign((await readOwnership(ec2, record, blocks)).foreign);
  return keepProtected ? sparedMembers(record) : {};
}

export function checkPlace(record: StackRecord, target: Target): { isNewHere: boolean } {
  const isNewHere = record.target?.region !== target.region || record.target.account !== target.account;
  if (isNewHere && Object.keys(record.blocks).length > 0) {
    const message = `the stack is in ${record.target?.region}, and has to be destroyed before it can move to ${target.region}`;
    throw new ProblemError('invalid', 'WrongRegion', message);
  }
  return { isNewHere };
}

/** One batch of reads for each kind, whatever blocks its members are in. */
export async function observe(ec2: Ec2, record: StackRecord): Promise<Map<string, Observation>> {
  const byType = groupBy(Object.entries(record.blocks), ([address]) => typeOfAddress(address));
  const observations = byType.map((blocks) => {
    const driver = driverOf(blocks[0][0]);
    const members = blocks.flatMap(([, block]) => membersOf(block)).filter(({ stray }) => !stray);
    return members.length === 0 ? [] : (driver.inspect?.(ec2, members) ?? driver.read(ec2, members));
  });
  return indexById((await Promise.all(observations)).flat());
}

/** With no record, live resources under the stack's name mean that one was lost. An apply would double them. */
export async function refuseNamesakes(ec2: Ec2, name: string): Promise<void> {
  const finds = await scan(ec2, name);
  const live = [...finds.filter(({ isMember }) => isMember), ...finds.filter(({ isMember }) => !isMember)].map(
    ({ seen }) => seen,
  );
  if (live.length === 0) return;
  const message =
    `EC2 holds resources of an older stack named ${name}, of which Temporal has no record. ` +
    'To rebuild its record, use recover. To leave them alone and start afresh beside them, apply with --new';
  const problem = await naming(
    { kind: 'invalid', code: 'NameInUse', message },
    'they are',
    Promise.resolve(live.map(({ id }) => id)),
  );
  throw new ProblemError(problem.kind, problem.code, problem.message);
}

async function vet(ec2: Ec2, drafts: Draft[]): Promise<void> {
  const updates = drafts.filter(({ action }) => action === 'update');
  const obstacles = groupBy(updates, ({ kind }) => kind.type).map((ofKind) => {
    const planned = ofKind.map(({ address, key, member, desired, differences }) => ({
      address: memberAddress(address, key),
      id: member?.id ?? '',
      to: desired?.args ?? {},
      paths: differences.map(({ path }) => path),
    }));
    return driverOf(ofKind[0].address).vet?.(ec2, planned) ?? [];
  });
  const [first, ...more] = (await Promise.all(obstacles)).flat();
  if (first)
    throw new ProblemError('invalid', 'CannotUpdate', more.length > 0 ? `${first} (and ${more.length} more)` : first);
}
