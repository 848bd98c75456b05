// Faults in a kind's calls, wherever they go. They are put in between the kind and the `Calls` that it is given.
import { memoize } from 'es-toolkit';
import { z } from 'zod';
import { Calls } from '../kinds/calls.js';
import { ProblemError } from '../kinds/errors.js';
import type { Kind } from '../kinds/kind.js';
import type { Provider } from '../kinds/provider.js';
import { waitUntilReady } from '../kinds/steps.js';

/** Is given one call that changes something, and decides what becomes of it. */
export type Fault = <T>(send: () => Promise<T>) => Promise<T>;

export const loseReply: Fault = async (send) => {
  await send();
  throw new Error('the reply was lost');
};

export const loseRequest: Fault = () => Promise.reject(new Error('the request was lost'));

/** Counts the changes that some kinds send, and has faults strike them. */
export class Injector {
  sent = 0;
  private readonly faults = new Map<number, Fault>();

  /** @param skipped How many changes go through before it. */
  inject(skipped: number, fault: Fault): void {
    this.faults.set(this.sent + skipped, fault);
  }

  send<T>(call: () => Promise<T>): Promise<T> {
    const fault = this.faults.get(this.sent++);
    return fault ? fault(call) : call();
  }

  /** The same kinds, with their calls passing through this. Those that shared a provider still do. */
  wrap(kinds: readonly Kind[]): Kind[] {
    const wrapped = memoize(
      (provider: Provider | undefined): Provider => ({
        name: 'the service',
        ...provider,
        connect: async (calls) => {
          const faulty = new FaultyCalls(calls, this);
          return provider ? provider.connect(faulty) : faulty;
        },
      }),
    );
    return kinds.map((kind) => ({ ...kind, provider: wrapped(kind.provider) }));
  }
}

class FaultyCalls extends Calls {
  constructor(
    private readonly real: Calls,
    private readonly injector: Injector,
  ) {
    super(real.context);
  }

  override change<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.real.change((signal) => this.injector.send(() => call(signal)));
  }
}

/** A kind whose create is refused, for a block that fails an apply once the block under test is done. */
export const failingKind: Kind = {
  type: 'conformance_failure',
  summary: 'Cannot be made.',
  schema: z.object({}),
  attributes: { id: 'It never gets one.' },
  ifUnanswered: 'resend',
  create: () => Promise.reject(new ProblemError('invalid', 'Refused', 'the check wants this apply to fail')),
  find: async () => [],
  read: async () => [],
  steps: [waitUntilReady()],
  remove: async () => 'gone',
};
