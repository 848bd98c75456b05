// A change or a deletion is written down as unanswered before it is sent, and struck off by its answer. So what stays
// is whatever may still land, even if the workflow is terminated in between.
import { canonical } from '../model/json.js';
import { groupBy, indexById } from '../model/lists.js';
import { overlay } from '../model/paths.js';
import type { UnansweredCall } from '../model/record.js';
import { pathsAt, takes } from '../model/steps.js';
import type { RemovalResult, StepInfo, StepResult, StepSubject } from '../model/work.js';
import type { ActiveTransition } from './transitions.js';
import type { WorkingBlock } from './working-block.js';

/** Returns the function that takes the results. A member that has none was not got to. */
export function noteChanges(
  block: WorkingBlock,
  step: StepInfo,
  batch: Pick<StepSubject, 'id' | 'paths' | 'from' | 'to' | 'observed'>[],
): (results: StepResult[]) => void {
  const earlier = [...block.unanswered].filter(({ change }) => change?.step === step.name);
  const calls = batch.map((subject) => {
    const paths = pathsAt(step, subject);
    return send(block, subject.id, {
      step: step.name,
      paths,
      from: overlay({}, subject.from, paths),
      to: overlay({}, subject.to, paths),
      observed: subject.observed,
    });
  });
  return (results) => {
    const byId = indexById(results);
    for (const call of calls) {
      const result = byId.get(call.id);
      settle(block, call, result?.state === 'problem' && result.problem.kind === 'unknown' && !result.changedNothing);
    }
    const explained = new Set<string>();
    for (const call of earlier) {
      const result = byId.get(call.id);
      if (result?.state !== 'done' || result.wasDone === undefined) continue;
      // A change that was already there shows that one earlier call has landed.
      if (!result.wasDone) call.isOvertaken = true;
      else if (!call.isOvertaken && !explained.has(call.id)) {
        explained.add(call.id);
        block.unanswered.delete(call);
      }
    }
    dropRepeats(block);
  };
}

/** For a member whose create went unanswered by a worker that may have gone on with its steps. */
export function suspectChanges(block: WorkingBlock, steps: StepInfo[], transition: ActiveTransition): void {
  for (const step of steps) if (step.mutates && takes(step, transition)) noteChanges(block, step, [transition]);
}

/** A deletion that has been accepted is not seen through either, until a read shows the member gone. */
export function noteDeletions(block: WorkingBlock, ids: string[]): (results: RemovalResult[]) => void {
  const calls = ids.map((id) => send(block, id));
  return (results) => {
    const byId = indexById(results);
    for (const call of calls) {
      const result = byId.get(call.id);
      settle(
        block,
        call,
        result?.state === 'going' || (result?.state === 'problem' && result.problem.kind === 'unknown'),
      );
    }
    dropRepeats(block);
  };
}

function send(block: WorkingBlock, id: string, change?: UnansweredCall['change']): UnansweredCall {
  const call = { id, change, sentAt: Date.now() };
  block.unanswered.add(call);
  return call;
}

function settle(block: WorkingBlock, call: UnansweredCall, mayLand: boolean): void {
  if (mayLand) call.sentAt = Date.now();
  else block.unanswered.delete(call);
}

/** Of equal calls the latest few say all that there is to know, however long an outage lasts. */
const MOST_ALIKE = 3;

function dropRepeats(block: WorkingBlock): void {
  for (const alike of groupBy(block.unanswered, ({ id, change }) => canonical([id, change]))) {
    for (const call of alike.slice(0, -MOST_ALIKE)) block.unanswered.delete(call);
  }
}
