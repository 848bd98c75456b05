// A workflow's history as plain data: what it was given, what it asked for, and what came back.

import type { Client } from '@temporalio/client';
import type { LoadedDataConverter, Payload } from '@temporalio/common';
import proto, { type temporal } from '@temporalio/proto';
import { unlessNotFound } from '../client/errors.js';
import { FORMAT_MEMO } from '../model/protocol.js';

type Event = temporal.api.history.v1.IHistoryEvent;
type Payloads = temporal.api.common.v1.IPayloads | null | undefined;

/** Gives a run of a workflow or, without a run ID, the latest. Undefined where Temporal has it no more. */
export type Histories = (workflowId: string, runId?: string) => Promise<History | undefined>;

/** A payload is decoded when it is asked for, as what the caller says that it is. */
export type Values = <T extends unknown[]>() => Promise<T>;

/** An activity, a child or an update. `end` is unset where nothing came back, or no more than an error. */
export interface Call {
  sort: 'activity' | 'child' | 'update';
  name: string;
  at: number;
  input: Values;
  /** The result, or the details of an application failure. */
  end?: Values;
  hasFailed?: boolean;
  /** When it ended, if it has, and the place of that event in the history. */
  endedAt?: number;
  place: number;
  workflowId?: string;
  runId?: string;
}

export interface History {
  workflowId: string;
  runId: string;
  input: Values;
  startedAt: number;
  isContinuation: boolean;
  /** A reset has made it. */
  isCopy: boolean;
  /** It was started with a memo of its format, and so is not of format 1. */
  isMarked: boolean;
  /** How many of its workflow tasks were completed. */
  tasks: number;
  /** A worker has run it, and has done so since it was last reset. */
  hasRun: boolean;
  /** In the order in which they ended, and then those that have not. */
  calls: Call[];
  /** A request to cancel the workflow has no `input`. */
  cancels: { place: number; input?: Values }[];
  /** The result, or the details of its failure. */
  end?: Values;
  /** The type of the application failure that it ended with. */
  failedAs?: string;
  nextRunId?: string;
  terminatedFor?: string;
  isOpen: boolean;
}

export function historiesIn(client: Client): Histories {
  return async (workflowId, runId) => {
    const described = await client.workflow.getHandle(workflowId, runId).describe().catch(unlessNotFound);
    if (!described) return undefined;
    const { events } = await client.workflow.getHandle(workflowId, described.runId).fetchHistory();
    return readHistory(workflowId, described.runId, events ?? [], client.options.loadedDataConverter);
  };
}

/** Reads only the first page of a run's history, so the result says nothing of what came later. */
export async function readOpening(
  { workflowService, options }: Client,
  execution: { workflowId: string; runId: string },
  maximumPageSize: number,
): Promise<History> {
  const { namespace, loadedDataConverter } = options;
  const { history } = await workflowService.getWorkflowExecutionHistory({ namespace, execution, maximumPageSize });
  return readHistory(execution.workflowId, execution.runId, history?.events ?? [], loadedDataConverter);
}

export function readHistory(
  workflowId: string,
  runId: string,
  events: Event[],
  converter: LoadedDataConverter,
): History {
  const values =
    (payloads: Payloads): Values =>
    () =>
      decode(converter, payloads?.payloads ?? []);
  const detailsOf = (failure: temporal.api.failure.v1.IFailure | null | undefined): Values | undefined => {
    const details = failure?.applicationFailureInfo?.details;
    return details?.payloads?.length ? values(details) : undefined;
  };
  const calls = new Map<string, Call>();
  const started = events[0]?.workflowExecutionStartedEventAttributes;
  const history: History = {
    workflowId,
    runId,
    input: values(started?.input),
    startedAt: timeOf(events[0]),
    isContinuation: Boolean(started?.continuedExecutionRunId),
    isCopy: started?.originalExecutionRunId !== runId,
    isMarked: FORMAT_MEMO in (started?.memo?.fields ?? {}),
    tasks: events.filter((event) => event.workflowTaskCompletedEventAttributes).length,
    hasRun: false,
    calls: [],
    cancels: [],
    isOpen: true,
  };

  for (const [place, event] of events.entries()) {
    const at = timeOf(event);
    const begin = (
      id: unknown,
      call: Pick<Call, 'sort' | 'input' | 'workflowId'>,
      name: string | null | undefined,
    ): void => void calls.set(String(id), { ...call, name: name ?? '', at, place: Infinity });
    const amend = (id: unknown, changes: Partial<Call>): void =>
      void Object.assign(calls.get(String(id)) ?? {}, changes);
    const finish = (id: unknown, end: Values | undefined, hasFailed = false): void =>
      amend(id, { end, hasFailed, endedAt: at, place });
    const close = (changes: Partial<History>): void => void Object.assign(history, changes, { isOpen: false });

    on(event.activityTaskScheduledEventAttributes, ({ activityType, input }) =>
      begin(event.eventId, { sort: 'activity', input: values(input) }, activityType?.name),
    );
    on(event.activityTaskCompletedEventAttributes, (it) => finish(it.scheduledEventId, values(it.result)));
    on(event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes, (it) =>
      finish(it.scheduledEventId, undefined, true),
    );

    on(event.startChildWorkflowExecutionInitiatedEventAttributes, (it) =>
      begin(
        event.eventId,
        { sort: 'child', input: values(it.input), workflowId: it.workflowId ?? '' },
        it.workflowType?.name,
      ),
    );
    on(event.startChildWorkflowExecutionFailedEventAttributes, (it) => calls.delete(String(it.initiatedEventId)));
    on(event.childWorkflowExecutionStartedEventAttributes, (it) =>
      amend(it.initiatedEventId, { runId: it.workflowExecution?.runId ?? undefined }),
    );
    on(event.childWorkflowExecutionCompletedEventAttributes, (it) => finish(it.initiatedEventId, values(it.result)));
    on(event.childWorkflowExecutionFailedEventAttributes, (it) =>
      finish(it.initiatedEventId, detailsOf(it.failure), true),
    );
    on(event.childWorkflowExecutionTerminatedEventAttributes, (it) => finish(it.initiatedEventId, undefined, true));

    on(event.workflowExecutionUpdateAcceptedEventAttributes, ({ protocolInstanceId, acceptedRequest }) =>
      begin(
        protocolInstanceId,
        { sort: 'update', input: values(acceptedRequest?.input?.args) },
        acceptedRequest?.input?.name,
      ),
    );
    on(event.workflowExecutionUpdateCompletedEventAttributes, ({ meta, outcome }) =>
      finish(meta?.updateId, outcome?.failure ? undefined : values(outcome?.success), Boolean(outcome?.failure)),
    );

    on(event.workflowExecutionCancelRequestedEventAttributes, () => history.cancels.push({ place }));
    on(event.workflowExecutionSignaledEventAttributes, ({ signalName, input }) => {
      if (signalName === 'cancel') history.cancels.push({ place, input: values(input) });
    });
    if (event.workflowTaskCompletedEventAttributes) history.hasRun = true;
    if (event.workflowTaskFailedEventAttributes?.cause === RESET) history.hasRun = false;

    on(event.workflowExecutionCompletedEventAttributes, ({ result }) => close({ end: values(result) }));
    on(event.workflowExecutionFailedEventAttributes, ({ failure }) =>
      close({ end: detailsOf(failure), failedAs: failure?.applicationFailureInfo?.type ?? undefined }),
    );
    on(event.workflowExecutionTimedOutEventAttributes, () => close({ terminatedFor: 'it timed out' }));
    on(event.workflowExecutionTerminatedEventAttributes, ({ reason }) => close({ terminatedFor: reason ?? '' }));
    on(event.workflowExecutionContinuedAsNewEventAttributes, (it) =>
      close({ nextRunId: it.newExecutionRunId ?? undefined }),
    );
  }
  history.calls = [...calls.values()].sort((a, b) => (a.place === b.place ? 0 : a.place - b.place));
  return history;
}

const RESET = proto.temporal.api.enums.v1.WorkflowTaskFailedCause.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW;

function on<T>(attributes: T | null | undefined, take: (attributes: T) => unknown): void {
  if (attributes) take(attributes);
}

function timeOf(event: Event | undefined): number {
  const { seconds, nanos } = event?.eventTime ?? {};
  return Number(seconds ?? 0) * 1000 + Math.floor((nanos ?? 0) / 1e6);
}

function decode<T extends unknown[]>(converter: LoadedDataConverter, payloads: Payload[]): Promise<T>;
async function decode(
  { payloadCodecs, payloadConverter }: LoadedDataConverter,
  payloads: Payload[],
): Promise<unknown[]> {
  let plain = payloads;
  for (const codec of payloadCodecs.toReversed()) plain = await codec.decode(plain);
  return plain.map((payload) => payloadConverter.fromPayload(payload));
}

/** The first value, where anything came back. */
export async function resultOf<T>({ end }: { end?: Values }): Promise<T | undefined> {
  return (await end?.<[T?]>())?.[0];
}
