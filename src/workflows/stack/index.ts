import {
  allHandlersFinished,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  makeContinueAsNewFunc,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import {
  type ApplyRequest,
  type DestroyRequest,
  Message,
  type Receipt,
  type RequestState,
  type StackState,
} from '../../model/protocol.js';
import { summarise } from '../../model/stack-state.js';
import { shielded } from '../waiting.js';
import type { Desk } from './desk.js';
import { Keeper } from './keeper.js';

/**
 * Holds a stack's record for as long as the stack has, or may have, anything in EC2. It runs one operation at a time,
 * and between them sweeps for what they left open.
 *
 * @param carried Only the stack itself passes this, when it continues as new.
 */
export function holdfastStack(carried?: StackState): Promise<StackState> {
  return shielded(async (isCancelled) => {
    const keeper = new Keeper(carried);
    const { desk } = keeper;
    serve(desk);
    await keeper.open();

    // A cancel stops only the operation. A run takes just one, so the stack then moves to a new run that can take the next.
    void condition(isCancelled).then(() => desk.cancel());
    const wantsNewRun = (): boolean =>
      allHandlersFinished() && (workflowInfo().continueAsNewSuggested || isCancelled());
    const mayClose = (): boolean => allHandlersFinished() && Date.now() >= keeper.closesAt;
    for (;;) {
      const request = desk.queue.shift();
      if (request) await keeper.run(request);
      else if (mayClose()) return desk.state;
      else if (wantsNewRun())
        await makeContinueAsNewFunc<typeof holdfastStack>({ memo: { holdfast: summarise(desk.state) } })(desk.state);
      else if (Date.now() >= keeper.expiresAt) keeper.expire();
      else if (Date.now() >= keeper.sweepsAt) await keeper.sweep();
      else {
        const hasNews = (): boolean => desk.queue.length > 0 || wantsNewRun() || mayClose();
        const times = [keeper.expiresAt, keeper.sweepsAt, keeper.closesAt].filter((time) => time > Date.now());
        const waitMs = Math.min(...times) - Date.now();
        await (waitMs === Infinity ? condition(hasNews) : condition(hasNews, waitMs));
      }
    }
  });
}

function serve(desk: Desk): void {
  const validator = (request: DestroyRequest): void => desk.checkHeader(request);
  setHandler(defineUpdate<Receipt, [ApplyRequest]>(Message.apply), (request) => shielded(() => desk.apply(request)), {
    validator,
  });
  setHandler(
    defineUpdate<Receipt, [DestroyRequest]>(Message.destroy),
    (request) => shielded(() => desk.destroy(request)),
    {
      validator,
    },
  );
  setHandler(defineSignal<[string?]>(Message.cancel), (requestId) => desk.cancel(requestId));
  // Both answer nothing until the predecessor's state has been read.
  setHandler(defineQuery<StackState | undefined>(Message.state), () => (desk.isLoaded ? desk.state : undefined));
  setHandler(defineQuery<RequestState | null | undefined, [string?]>(Message.request), (requestId) =>
    desk.isLoaded ? (desk.find(requestId) ?? null) : undefined,
  );
}
