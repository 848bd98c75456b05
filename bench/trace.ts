import { defaultPayloadConverter } from '@temporalio/common';
import type { Call } from '../src/simulator/index.js';
import type { HistoryEvent, WorkflowEvent } from './history.js';

const ATTRIBUTES = 'EventAttributes';

function payloadBytes(event: HistoryEvent): number {
  const { payloads } =
    event.workflowExecutionStartedEventAttributes?.input ??
    event.workflowExecutionCompletedEventAttributes?.result ??
    event.activityTaskScheduledEventAttributes?.input ??
    event.activityTaskCompletedEventAttributes?.result ??
    {};
  return (payloads ?? []).reduce((sum, { data }) => sum + (data?.length ?? 0), 0);
}

function describe(event: HistoryEvent): string {
  const summary = event.userMetadata?.summary;
  const bytes = payloadBytes(event);
  const parts = [
    Object.keys(event)
      .find((key) => key.endsWith(ATTRIBUTES))
      ?.replace(ATTRIBUTES, ''),
    event.activityTaskScheduledEventAttributes?.activityType?.name,
    summary && `"${defaultPayloadConverter.fromPayload<string>(summary)}"`,
    bytes > 0 && `${bytes} bytes`,
  ];
  return parts.filter(Boolean).join('  ');
}

/** A line for each EC2 call and workflow event, in milliseconds from the start. A run of equal lines is one line. */
export function timeline(
  { startedAt, endedAt }: { startedAt: number; endedAt: number },
  calls: readonly Call[],
  events: WorkflowEvent[],
): string {
  const moments = [
    { at: startedAt, source: 'CLI', text: 'starts' },
    ...events.map(({ at, workflowId, event }) => ({
      at,
      source: workflowId.replace(/^holdfast\/|resource\/|(?<=\/(ping|plan))\/.*/g, ''),
      text: describe(event),
    })),
    ...calls.map(({ at, action, error }) => ({ at, source: 'EC2', text: error ? `${action}  ${error}` : action })),
    { at: endedAt, source: 'CLI', text: 'has ended' },
  ]
    .filter(({ at }) => at >= startedAt)
    .sort((a, b) => a.at - b.at);

  const width = moments.reduce((widest, { source }) => Math.max(widest, source.length), 0);
  const lines: { at: number; text: string; count: number; until: number }[] = [];
  for (const moment of moments) {
    const at = moment.at - startedAt;
    const text = `${moment.source.padEnd(width)}  ${moment.text}`;
    const last = lines.at(-1);
    if (last?.text === text) Object.assign(last, { count: last.count + 1, until: at });
    else lines.push({ at, text, count: 1, until: at });
  }
  return lines
    .map(
      ({ at, text, count, until }) =>
        `${String(at).padStart(7)}  ${text}${count > 1 ? `  × ${count}, until ${until}` : ''}\n`,
    )
    .join('');
}
