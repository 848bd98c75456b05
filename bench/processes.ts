import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { attempt, sum } from 'es-toolkit';

/** Paths are relative to the repository, where npm runs its scripts. */
export const CLI = 'dist/bin/holdfast.cjs';

export type Environment = Record<string, string>;

export interface NodeProcess {
  /** Resolves when it has ended, with how long it ran. Rejects with what it printed unless it had this exit code. */
  exits(code?: number): Promise<number>;
  /** Waits for something that the process should bring about, and rejects if the process ends first. */
  causes<T>(event: Promise<T>): Promise<T>;
  signal(signal: NodeJS.Signals): void;
  kill(): Promise<void>;
  peakMemoryMb(): number;
  /** What it and its children hold now. A page that several share counts once. */
  familyMemoryMb(): number;
}

/** Runs Node with the given settings, and none of the developer's own. */
export function startNode(args: string[], env: Environment = {}): NodeProcess {
  const startedAt = performance.now();
  const child = spawn(process.execPath, args, {
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { HOME: '/nonexistent', AWS_EC2_METADATA_DISABLED: 'true', ...env },
  });
  const output: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk: Buffer) => output.push(chunk));
  const ended = once(child, 'close').then(() => performance.now() - startedAt);
  const failure = (): Error =>
    new Error(`node ${args.join(' ')} ended with ${child.exitCode ?? child.signalCode}:\n${Buffer.concat(output)}`);

  const causes = <T>(event: Promise<T>): Promise<T> =>
    Promise.race([event, ended.then(() => Promise.reject(failure()))]);

  return {
    async exits(code = 0) {
      const ms = await ended;
      if (child.exitCode !== code) throw failure();
      return ms;
    },
    causes,
    signal: (signal) => child.kill(signal),
    async kill() {
      child.kill('SIGKILL');
      await ended;
    },
    peakMemoryMb() {
      // The kernel's high-water mark misses no peak, as sampling would.
      const kibibytes = /^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1];
      return (Number(kibibytes) * 1024) / 1e6;
    },
    familyMemoryMb() {
      const children = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').match(/\d+/g) ?? [];
      // A child can end while it is being read.
      const shareOf = (pid: string): number =>
        Number(
          /^Pss:\s*(\d+)/m.exec(attempt(() => readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1] ?? '')?.[1] ?? 0,
        );
      return (sum([String(child.pid), ...children].map(shareOf)) * 1024) / 1e6;
    },
  };
}
