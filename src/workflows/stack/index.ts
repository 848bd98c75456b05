import {
  allHandlersFinished,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import type { Inheritance } from '../../model/order.js';
import type { ExtendRequest, ImportRequest, RecoverRequest, RequestHeader } from '../../model/protocol.js';
import {
  type ApplyRequest,
  type DestroyRequest,
  FORMAT_MEMO,
  Message,
  type RequestState,
  type StackState,
} from '../../model/protocol.js';
import { RECORD_FORMAT } from '../../model/record.js';
import { summarise } from '../../model/stack-state.js';
import { isOriginal, unlessReset } from '../authority.js';
import { listenForResets } from '../children.js';
import { unindex } from '../ui/search.js';
import { shielded } from '../waiting.js';
import { APPLY, checkKeys, checkStart, DESTROY, EXTEND, IMPORT, RECOVER, RELEASE, type Rules } from './checks.js';
import type { Desk } from './desk.js';
import { Keeper } from './keeper.js';

/**
 * Holds a stack's record for as long as the stack has, or may have, anything in EC2. It runs one operation at a time,
 * and between them sweeps for what they left open.
 *
 * @param carried Only the stack itself passes this, when it continues as new.
 */
export function holdfastStack(carried?: StackState): Promise<StackState> {
  // The history of an older format begins otherwise, so this also keeps its run from going on under this code.
  if (workflowInfo().memo?.[FORMAT_MEMO] !== RECORD_FORMAT) upsertMemo({ [FORMAT_MEMO]: RECORD_FORMAT });
  // Once a reset copy has failed, a worker or a client starts the stack again, from the run that the reset ended.
  return shielded((isCancelled) => unlessReset([], () => keep(carried, isCancelled)));
}

async function keep(carried: StackState | undefined, isCancelled: () => boolean): Promise<StackState> {
  checkStart(carried);
  const keeper = new Keeper(carried);
  const { desk } = keeper;
  serve(desk);
  listenForResets();
  await keeper.open();

  // A cancel stops only the operation. A run takes just one, so the stack then moves to a new run that can take the next.
  void condition(isCancelled).then(() => desk.cancel());
  const wantsNewRun = (): boolean =>
    allHandlersFinished() && (keeper.hasRunOperation || workflowInfo().continueAsNewSuggested || isCancelled());
  const mayClose = (): boolean => allHandlersFinished() && Date.now() >= keeper.closesAt;
  for (;;) {
    const request = desk.queue.shift();
    if (request) await keeper.run(request);
    else if (mayClose()) return desk.state;
    else if (wantsNewRun()) await moveToNewRun(desk.state);
    else if (Date.now() >= keeper.expiresAt) keeper.expire();
    else if (Date.now() >= keeper.sweepsAt) await keeper.sweep();
    else {
      const { expiresAt } = keeper;
      const hasNews = (): boolean =>
        desk.queue.length > 0 || wantsNewRun() || mayClose() || keeper.expiresAt !== expiresAt;
      const [next] = [
        { at: expiresAt, summary: 'until the ttl runs out' },
        { at: keeper.sweepsAt, summary: 'until the next sweep' },
        { at: keeper.closesAt, summary: 'waiting for the first request' },
      ]
        .filter(({ at }) => at > Date.now() && at < Infinity)
        .sort((a, b) => a.at - b.at);
      await (next ? condition(hasNews, next.at - Date.now(), { summary: next.summary }) : condition(hasNews));
    }
  }
}

function moveToNewRun(state: StackState): Promise<never> {
  unindex();
  const memo = { holdfast: summarise(state), [FORMAT_MEMO]: RECORD_FORMAT };
  return makeContinueAsNewFunc<typeof holdfastStack>({ memo })(state);
}

function serve(desk: Desk): void {
  const serveUpdate = <Request extends RequestHeader, Result>(
    name: string,
    rules: Rules<Request>,
    take: (request: Request) => Promise<Result>,
  ): void =>
    setHandler(defineUpdate<Result, [Request]>(name), (request) => shielded(() => take(request)), {
      validator: (request) => {
        desk.checkHeader(request);
        checkKeys(request, rules);
      },
    });
  serveUpdate(Message.apply, APPLY, (request: ApplyRequest) => desk.apply(request));
  serveUpdate(Message.destroy, DESTROY, (request: DestroyRequest) => desk.destroy(request));
  serveUpdate(Message.recover, RECOVER, (request: RecoverRequest) =>
    desk.takeOver(request, { operation: 'recover', stackId: request.stackId ?? undefined }),
  );
  serveUpdate(Message.import, IMPORT, (request: ImportRequest) =>
    desk.takeOver(request, { operation: 'import', ids: request.ids }),
  );
  serveUpdate(Message.release, RELEASE, (request: RequestHeader) => desk.release(request));
  serveUpdate(Message.extend, EXTEND, (request: ExtendRequest) => desk.extend(request));
  setHandler(defineSignal<[string?]>(Message.cancel), (requestId) => desk.cancel(requestId));
  // These answer nothing until the predecessor's state has been read, and never with a reset copy's.
  const isCurrent = (): boolean => desk.isLoaded && isOriginal();
  setHandler(defineQuery<StackState | undefined>(Message.state), () => (isCurrent() ? desk.state : undefined));
  setHandler(defineQuery<Inheritance | undefined>(Message.ledger), () => (isCurrent() ? desk.inheritance : undefined));
  setHandler(defineQuery<RequestState | null | undefined, [string?]>(Message.request), (requestId) =>
    isCurrent() ? (desk.find(requestId) ?? null) : undefined,
  );
}
