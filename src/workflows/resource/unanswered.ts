// A change or a deletion is written down as unanswered before it is sent, and struck off by its answer. So what stays
// is whatever may still land, even if the workflow is terminated in between.
import { canonical } from '../../model/json.js';
import { groupBy, indexById } from '../../model/lists.js';
import { overlay } from '../../model/paths.js';
import type { UnansweredCall } from '../../model/record.js';
import { pathsAt } from '../../model/steps.js';
import type { RemovalResult, StepInfo, StepResult, StepSubject } from '../../model/work.js';
import type { Book } from '../book.js';

/** Returns the function that takes the results. A member that has none was not got to. */
export function noteChanges(
  book: Book,
  step: StepInfo,
  batch: Pick<StepSubject, 'id' | 'paths' | 'from' | 'to' | 'observed'>[],
): (results: StepResult[]) => void {
  const earlier = [...book.unanswered].filter(({ change }) => change?.step === step.name);
  const calls = batch.map((subject) => {
    const paths = pathsAt(step, subject);
    return send(book, subject.id, {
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
      settle(book, call, result?.state === 'problem' && result.problem.kind === 'unknown' && !result.changedNothing);
    }
    const explained = new Set<string>();
    for (const call of earlier) {
      const result = byId.get(call.id);
      if (result?.state !== 'done' || result.wasDone === undefined) continue;
      // A change that was already there shows that one earlier call has landed.
      if (!result.wasDone) call.isOvertaken = true;
      else if (!call.isOvertaken && !explained.has(call.id)) {
        explained.add(call.id);
        book.unanswered.delete(call);
      }
    }
    dropRepeats(book);
  };
}

/** A deletion that EC2 has accepted is not seen through either, until a read shows the member gone. */
export function noteDeletions(book: Book, ids: string[]): (results: RemovalResult[]) => void {
  const calls = ids.map((id) => send(book, id));
  return (results) => {
    const byId = indexById(results);
    for (const call of calls) {
      const result = byId.get(call.id);
      settle(
        book,
        call,
        result?.state === 'going' || (result?.state === 'problem' && result.problem.kind === 'unknown'),
      );
    }
    dropRepeats(book);
  };
}

function send(book: Book, id: string, change?: UnansweredCall['change']): UnansweredCall {
  const call = { id, change, sentAt: Date.now() };
  book.unanswered.add(call);
  return call;
}

function settle(book: Book, call: UnansweredCall, mayLand: boolean): void {
  if (mayLand) call.sentAt = Date.now();
  else book.unanswered.delete(call);
}

/** Of equal calls the latest few say all that there is to know, however long an outage lasts. */
const MOST_ALIKE = 3;

function dropRepeats(book: Book): void {
  for (const alike of groupBy(book.unanswered, ({ id, change }) => canonical([id, change]))) {
    for (const call of alike.slice(0, -MOST_ALIKE)) book.unanswered.delete(call);
  }
}
