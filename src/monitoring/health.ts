import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Worker } from '@temporalio/worker';

export interface Health {
  status: 'ok' | 'starting' | 'stopping' | 'failed' | 'temporal-unreachable';
  /** The activities that a shutdown would wait for. */
  activitiesInFlight: number;
}

export interface ListenAddress {
  host: string;
  port: number;
}

const TEMPORAL_WAIT_MS = 2000;

/** A worker whose polls fail keeps retrying them in silence, so its own state is not enough. */
export async function checkHealth(worker: Worker): Promise<Health> {
  const { runState, workflowPollerState, activityPollerState, numInFlightActivities } = worker.getStatus();
  const status = async (): Promise<Health['status']> => {
    if (runState === 'INITIALIZED') return 'starting';
    if ([runState, workflowPollerState, activityPollerState].includes('FAILED')) return 'failed';
    if (runState !== 'RUNNING') return 'stopping';
    return (await answers(worker)) ? 'ok' : 'temporal-unreachable';
  };
  return { status: await status(), activitiesInFlight: numInFlightActivities };
}

/** Unlike the server's own health check, this needs the namespace, and credentials that are still good for it. */
async function answers({ client, options: { namespace } }: Worker): Promise<boolean> {
  const answer = client?.withDeadline(Date.now() + TEMPORAL_WAIT_MS, () =>
    client.workflowService.describeNamespace({ namespace }),
  );
  // The deadline bounds one try, and a worker's connection goes on retrying for longer than a probe waits.
  const timeUp = sleep(TEMPORAL_WAIT_MS, undefined, { ref: false });
  return (await Promise.race([answer?.catch(() => undefined), timeUp])) !== undefined;
}

/** `/healthz` says whether the worker is taking work. `/livez` fails only where a restart would help. */
export async function serveHealth(worker: Worker, { host, port }: ListenAddress): Promise<{ close(): void }> {
  const server = createServer(async (request, response) => {
    const path = request.url?.split('?')[0];
    const send = (code: number, body: object): void => {
      response.writeHead(code, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
    };
    if (path === '/healthz') {
      const health = await checkHealth(worker);
      send(health.status === 'ok' ? 200 : 503, health);
    } else if (path === '/livez') {
      const hasFailed = worker.getState() === 'FAILED';
      send(hasFailed ? 503 : 200, { status: hasFailed ? 'failed' : 'ok' });
    } else send(404, { paths: ['/healthz', '/livez'] });
  });
  await once(server.listen(port, host), 'listening');
  return { close: () => server.close().closeAllConnections() };
}
