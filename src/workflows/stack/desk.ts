import { ApplicationFailure, condition } from '@temporalio/workflow';
import type { OperationKind } from '../../model/account.js';
import { isObject } from '../../model/json.js';
import type { ExtendRequest, Extension, ImportRequest, RecoverRequest } from '../../model/protocol.js';
import {
  type ActiveRequest,
  type ApplyRequest,
  type DestroyRequest,
  type Receipt,
  Refusal,
  type RequestHeader,
  type RequestState,
  type StackState,
} from '../../model/protocol.js';
import { liveTtl, revisionOf } from '../../model/record.js';
import { protectionOf } from '../../model/stack-state.js';
import type { Takeover } from '../../model/takeover.js';
import type { Admission, Settings } from '../../model/work.js';
import { admit, readSettings } from '../calls.js';
import type { OperationInput } from '../operation/state.js';

export type Accepted = ActiveRequest & Pick<OperationInput, 'order'> & { settings: Settings };

const MOST_EXTENSION_MS = 365 * 24 * 60 * 60 * 1000;

/** Takes requests for a stack, or says why not. It runs none of them. */
export class Desk {
  /** Until the predecessor's state has been read, `state` says nothing. */
  isLoaded = false;
  /** It is finding out what became of an operation that a terminated run left behind. */
  isRecovering = false;
  readonly queue: Accepted[] = [];
  readonly cancelled = new Set<string>();

  constructor(
    public state: StackState,
    private readonly onWrite: () => void,
  ) {}

  write(changes: Partial<StackState>): void {
    this.state = { ...this.state, ...changes };
    this.onWrite();
  }

  private get name(): string {
    return this.state.record.name;
  }

  /** As a validator this leaves no trace in the history. It runs again after each wait, as time has passed. */
  checkHeader(request: RequestHeader): void {
    if (
      !isObject(request) ||
      typeof request.requestId !== 'string' ||
      !/^[\w.:-]{1,100}$/.test(request.requestId) ||
      typeof request.acceptBy !== 'number'
    ) {
      throw refusal(
        Refusal.invalid,
        'a request needs a requestId of up to 100 letters, digits and _.:- and an acceptBy in epoch milliseconds',
      );
    }
    if (Date.now() > request.acceptBy && !this.find(request.requestId)) {
      throw refusal(Refusal.expired, 'no worker took the request up in time, so it was not run');
    }
  }

  apply(request: ApplyRequest): Promise<Receipt> {
    const { submission, approval } = request;
    return this.submit(request, (admission) => ({ operation: 'apply', submission, approval, ...admission }));
  }

  takeOver(request: RecoverRequest | ImportRequest, takeover: Takeover): Promise<Receipt> {
    const { submission, approval } = request;
    checkTakeover(takeover);
    return this.submit(request, (admission) => ({ ...takeover, submission, approval, ...admission }));
  }

  async release(request: RequestHeader): Promise<Receipt> {
    const { requestId } = request;
    const [settings] = await Promise.all([readSettings(), this.ready(request)]);
    if (this.find(requestId)) return { requestId };
    this.checkHeader(request);
    this.checkIdle();
    this.checkExists();
    return this.accept(requestId, settings, { operation: 'release' });
  }

  async destroy(request: DestroyRequest): Promise<Receipt> {
    const { requestId, keepProtected = false } = request;
    const [settings] = await Promise.all([readSettings(), this.ready(request)]);
    const { record } = this.state;
    if (this.find(requestId)) return { requestId };
    this.checkHeader(request);
    this.checkExists();
    // It would delete what the import or the recovery is about to record, which nobody has approved.
    this.checkIdle(['import', 'recover']);
    const protection = keepProtected ? undefined : protectionOf(record);
    if (protection) throw refusal(Refusal.protected, protection);
    for (const active of this.active) if (active.operation === 'apply') this.cancel(active.requestId);
    return this.accept(requestId, settings, { operation: 'destroy', keepProtected, reason: 'destroyed' });
  }

  async extend(request: ExtendRequest): Promise<Extension> {
    const { requestId, byMs } = request;
    await this.ready(request);
    const { record, extensions = [] } = this.state;
    const ttl = liveTtl(record);
    if (ttl && extensions.includes(requestId)) return { stack: this.name, expiresAt: ttl.expiresAt };
    this.checkHeader(request);
    if (!Number.isInteger(byMs) || byMs <= 0 || byMs > MOST_EXTENSION_MS) {
      throw refusal(Refusal.invalid, 'byMs has to be a whole number of milliseconds, and at most a year');
    }
    this.checkIdle(['destroy', 'release']);
    this.checkExists();
    if (!ttl)
      throw refusal(Refusal.noTtl, `${this.name} has no ttl running; an apply that sets one starts it as it ends`);
    const expiresAt = Math.max(Date.now(), ttl.expiresAt) + byMs;
    this.write({
      record: { ...record, ttl: { ...ttl, expiresAt } },
      extensions: [requestId, ...extensions].slice(0, 20),
    });
    return { stack: this.name, expiresAt };
  }

  accept(requestId: string, settings: Settings, order: Accepted['order']): Receipt {
    this.queue.push({ requestId, operation: order.operation, acceptedAt: Date.now(), settings, order });
    return { requestId };
  }

  /** Without an ID, whatever is running or waiting to. */
  cancel(requestId?: string): void {
    for (const active of this.active)
      if ((requestId ?? active.requestId) === active.requestId) this.cancelled.add(active.requestId);
  }

  /** Without an ID, the latest request. */
  find(requestId?: string): RequestState | undefined {
    const { running, accounts } = this.state;
    const requests: RequestState[] = [
      ...this.queue.map((queued): RequestState => ({ state: 'queued', ...headingOf(queued) })).reverse(),
      ...(running ? [{ state: 'running' as const, ...headingOf(running), runId: running.runId }] : []),
      ...accounts.map((account): RequestState => ({ state: 'finished', requestId: account.requestId, account })),
    ];
    return requests.find((request) => (requestId ?? request.requestId) === request.requestId);
  }

  private async submit(
    request: ApplyRequest | RecoverRequest | ImportRequest,
    orderOf: (admission: Omit<Admission, 'settings'>) => Accepted['order'],
  ): Promise<Receipt> {
    const { requestId, submission, approval } = request;
    const [{ settings, ...admission }] = await Promise.all([admit(this.name, submission), this.ready(request)]);
    if (this.find(requestId)) return { requestId };
    this.checkHeader(request);
    this.checkIdle();
    if (approval && approval.revision !== revisionOf(this.state.record)) {
      throw refusal(Refusal.stale, 'another operation has run since the plan was made; plan again');
    }
    return this.accept(requestId, settings, orderOf(admission));
  }

  private checkIdle(blocking: OperationKind[] = []): void {
    const active = this.active.find(({ operation }) => blocking.length === 0 || blocking.includes(operation));
    if (active)
      throw refusal(Refusal.busy, `${this.name} is busy with ${active.operation} ${active.requestId}`, active);
  }

  private checkExists(): void {
    if (this.state.accounts.length + this.active.length === 0)
      throw refusal(Refusal.noStack, `there is no stack named ${this.name}`);
  }

  private get active(): ActiveRequest[] {
    return [this.state.running ?? [], this.queue].flat().map(headingOf);
  }

  /** Recovery usually takes a moment, and a request should not be refused as a second operation for that. */
  private async ready({ acceptBy }: RequestHeader): Promise<void> {
    await condition(() => this.isLoaded);
    if (this.isRecovering)
      await condition(() => !this.isRecovering, Math.max(1, (acceptBy - Date.now()) / 2), {
        summary: 'waiting for a terminated operation to be pieced together',
      });
  }
}

function headingOf({ requestId, operation, acceptedAt }: ActiveRequest): ActiveRequest {
  return { requestId, operation, acceptedAt };
}

function refusal(type: string, message: string, ...details: unknown[]): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, type, ...details);
}

/** It can come from any Temporal client. */
export function checkTakeover(takeover: Takeover): void {
  const isValid =
    takeover?.operation === 'import'
      ? isObject(takeover.ids) && Object.values(takeover.ids).every((id) => typeof id === 'string' && id !== '')
      : takeover?.operation === 'recover' && ['string', 'undefined'].includes(typeof takeover.stackId);
  if (!isValid)
    throw refusal(
      Refusal.invalid,
      'an import needs ids, a map from addresses to IDs, and the stackId of a recovery is text',
    );
}
