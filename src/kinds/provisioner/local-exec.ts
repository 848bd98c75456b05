import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkExit, type Exit, Failed, Lost, messageOf } from './endings.js';
import type { Turn } from './run.js';
import type { LocalExec } from './schema.js';

/** Descriptor 3 leads to the worker, and closes however that ends. What waits on it then kills the process group. */
const GUARDED = '(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** A process that has left the group can hold the output open for ever. */
const DRAIN_MS = 1000;

export async function localExec(settings: LocalExec, scratch: string, { begin, output, stop }: Turn): Promise<void> {
  const { command, interpreter = [], working_dir: folder = '.', environment = {} } = settings;
  const cwd = resolve(scratch, folder);
  // It is often `path.module`, which the worker does not have.
  if (cwd.startsWith(scratch + sep)) await mkdir(cwd, { recursive: true });
  const variables = Object.entries(environment).flatMap(([name, value]) => (value === null ? [] : [[name, value]]));
  const words = [...(interpreter.length > 0 ? interpreter : ['/bin/sh', '-c']), command];
  if ([...words, ...variables.flat()].some((text) => text.includes('\0')))
    throw new Failed('its command or its environment has a NUL character');

  await begin();
  const child = spawn('/bin/sh', ['-c', GUARDED, 'local-exec', ...words], {
    cwd,
    env: { PATH: process.env.PATH, ...Object.fromEntries(variables) },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const closed = new Promise((done) => child.on('close', done));
  const exited = new Promise<Exit>((done) => {
    child.on('exit', (status, signal) => done(status === null ? { signal: signal ?? 'a signal' } : { status }));
  });
  for (const stream of [child.stdout, child.stderr]) if (stream) output.follow(stream);
  await once(child, 'spawn').catch((error: unknown) => {
    throw new Failed(`it could not be started in ${folder}: ${messageOf(error)}`);
  });

  const killGroup = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The whole group has ended already.
    }
  };
  stop.addEventListener('abort', killGroup);
  if (stop.aborted) killGroup();
  const exit = await exited;
  stop.removeEventListener('abort', killGroup);
  killGroup();
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();
  if (stop.aborted && 'signal' in exit) throw new Lost('it was killed');
  checkExit(exit, 'its command');
}
