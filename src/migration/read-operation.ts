// Works out how far a format 1 operation had got.
import { uniq } from 'es-toolkit';
import { mapValues } from '../model/json.js';
import type { Resumption } from '../model/order.js';
import { unpack } from '../model/pack.js';
import type { Answer, Failure } from '../model/problem.js';
import { TERMINATED } from '../model/problem.js';
import { emptyBlock, liveTtl, type StackRecord } from '../model/record.js';
import type { SurveyResult } from '../model/work.js';
import type { WorkingRecord } from '../record/working-record.js';
import { openRecord, readSweep, takeBack } from './blocks.js';
import { MIGRATION_REASON, type OldOperationInput, type OldSchedule } from './format-1.js';
import { type Call, type Histories, type History, resultOf } from './history.js';
import { upgradeRecord, upgradeSource } from './state.js';

export interface Progress {
  record: StackRecord;
  resumed: Resumption;
}

/** The reasons with which an apply had members deleted once it had failed, and those which committed it. */
const COMPENSATING = ['rolled back', 'it never became ready'];
const COMMITTING = ['it was in the way of its replacement', 'the stack no longer has it'];

/** @param run Unset where it never started. */
export async function readOldOperation(
  histories: Histories,
  { operationId, order, settings, ...input }: OldOperationInput,
  run: History | undefined,
): Promise<Progress> {
  const before = upgradeRecord(input.record);
  const blocks = openRecord(before, settings);
  let record = before;
  const resumed: Resumption = {
    operationId,
    startedAt: run?.startedAt ?? Date.now(),
    before: {
      ...before,
      blocks: mapValues(before.blocks, (block) => ({ ...block, members: emptyBlock().members, intents: [] })),
    },
    logs: {},
    carried: {},
    createBy: {},
    hasDeleted: false,
  };
  let guarded: string[] = [];

  for (const call of run?.calls ?? []) {
    if (call.sort === 'child') {
      const { task, ledger } = await takeBack(blocks, histories, call);
      const reason = task.job.to === 'unwind' ? task.job.reason : '';
      resumed.hasDeleted ||= COMMITTING.includes(reason);
      if (order.operation !== 'apply') continue;
      const createBy = ledger.log.shortfall ? 0 : ledger.createBy;
      if (createBy !== undefined) resumed.createBy[task.site.address] = createBy;
      if (COMPENSATING.includes(reason)) resumed.failure ??= UNEXPLAINED;
      else if (task.job.to === 'converge') resumed.failure ??= ledger.failure ?? (await interference(histories, call));
    } else if (call.name === 'callOff') {
      await readSweep(blocks, call, settings);
    } else if (call.name === 'surveyStack' && order.operation === 'import') {
      // Its tags are known for its own only by this.
      const answer = await resultOf<Answer<SurveyResult>>(call);
      if (answer?.ok) record = { ...record, target: answer.value.survey.target };
    } else if (call.name === 'plan' && order.operation === 'apply') {
      const answer = await resultOf<Answer<{ schedule?: OldSchedule }>>(call);
      const schedule = answer?.ok ? answer.value.schedule : undefined;
      if (!schedule || (order.approval && order.approval.digest !== schedule.plan.digest)) continue;
      adopt(blocks, schedule);
      const ttl = liveTtl(before);
      const ms = order.ttlMs;
      record = {
        ...record,
        target: schedule.plan.target,
        outputs: upgradeSource(schedule.outputs),
        ttl: ms === undefined ? undefined : ttl?.ms === ms ? ttl : { ms, expiresAt: (call.endedAt ?? call.at) + ms },
      };
      resumed.lookups = schedule.plan.lookups;
      resumed.carried = Object.fromEntries(schedule.blocks.map(({ address, carried }) => [address, carried]));
      guarded = schedule.blocks.flatMap(({ address, preventDestroy }) => (preventDestroy ? [address] : []));
    }
  }
  // Format 1 recorded a protection only at the end.
  for (const address of guarded) blocks.configure(address, { preventDestroy: true });
  // The new plan finds out afresh which members it has to go without.
  const logs = mapValues(blocks.logs, (log) => ({ ...log, shortfall: undefined, skipped: undefined }));
  return { record: { ...record, blocks: blocks.snapshot.blocks }, resumed: { ...resumed, logs } };
}

export const UNEXPLAINED: Failure = {
  kind: 'failed',
  message: 'it had stopped short, and was being undone, when Holdfast was upgraded',
};

function adopt(blocks: WorkingRecord, schedule: OldSchedule): void {
  for (const address of blocks.addresses) {
    blocks.write(address, (block) => {
      for (const member of unpack(schedule.refreshed[address] ?? emptyBlock().members))
        block.members.set(member.id, member);
      for (const id of schedule.gone) block.strike(id, 'it had been deleted outside Holdfast');
    });
  }
  for (const { address, dependsOn, timeouts } of schedule.blocks) {
    blocks.configure(address, {
      timeouts,
      dependsOn: uniq([...dependsOn, ...blocks.ledger(address).block.dependsOn]),
    });
  }
}

/** A block's workflow that someone has terminated fails its operation. */
async function interference(histories: Histories, { workflowId = '', runId, end }: Call): Promise<Failure | undefined> {
  if (end || runId === undefined) return undefined;
  const { terminatedFor = MIGRATION_REASON } = (await histories(workflowId)) ?? {};
  return terminatedFor === MIGRATION_REASON ? undefined : TERMINATED;
}
