import { randomBytes } from 'node:crypto';
import { inject } from 'vitest';
import { Holdfast } from '../../src/index.js';

export function newKey(id) {
  return { id, secret: randomBytes(32) };
}

/** As `HOLDFAST_ENCRYPTION_KEYS` takes them. */
export function spelled(...keys) {
  return keys.map(({ id, secret }) => `${id}:${secret.toString('base64')}`).join(',');
}

export async function withKeys(world, keys, work) {
  const holdfast = await Holdfast.connect({
    address: inject('temporalAddress'),
    namespace: world.temporal.options.namespace,
    taskQueue: world.name,
    keys,
  });
  return work(holdfast).finally(() => holdfast.close());
}

/** The history of a workflow, and of every run and child that it started. */
export async function eventsFrom(world, workflowId, runId) {
  runId ??= (await world.temporal.workflow.getHandle(workflowId).fetchHistory()).events[0]
    .workflowExecutionStartedEventAttributes.firstExecutionRunId;
  const { events } = await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory();
  const later = events.flatMap((event) => {
    const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
    const next = event.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
    if (child) return eventsFrom(world, child.workflowId, child.runId);
    return next ? eventsFrom(world, workflowId, next) : [];
  });
  return [...events, ...(await Promise.all(later)).flat()];
}

/** All that someone without a key can read in a part of a history. */
export function readable(value) {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === 'object' && value !== null ? Object.values(value).map(readable).join('\n') : String(value);
}

export const LISTENING = { HOLDFAST_HEALTH_ADDRESS: '0', HOLDFAST_METRICS_ADDRESS: '0' };

/** The entry with which a worker's process says that it has started. */
export async function startEntry(worker) {
  return JSON.parse((await worker.prints(/^.*is serving.*\n/m))[0]);
}

/** Returns a function that adds up a metric's samples with the given labels. That is undefined if there are none. */
export async function scrape(url) {
  const lines = (await (await fetch(url)).text()).split('\n');
  return (name, labels = {}) => {
    const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    const samples = lines.filter((line) => line.startsWith(`${name}{`) && wanted.every((pair) => line.includes(pair)));
    return samples.length > 0 ? samples.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0) : undefined;
  };
}
